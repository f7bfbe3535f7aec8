from pitbird.cli.main import main

main()
