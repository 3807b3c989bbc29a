from cachelint.cli.app import main

main()
