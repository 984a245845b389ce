# PyInstaller needs binutils. The collect script is run with each of the common awks.
debian binutils ca-certificates mawk
conda gawk gawk
