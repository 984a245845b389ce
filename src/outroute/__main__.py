from outroute.cli.main import main

main()
