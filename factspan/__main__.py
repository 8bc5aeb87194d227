from factspan.cli.main import main

main()
