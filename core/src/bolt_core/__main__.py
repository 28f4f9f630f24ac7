from bolt_core.cli.app import main

main()
