from dccmvc.cli import main

main()
