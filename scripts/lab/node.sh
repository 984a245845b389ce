# PyInstaller needs binutils. The collect script is run with each of the common awks.
debian binutils mawk
conda gawk gawk
