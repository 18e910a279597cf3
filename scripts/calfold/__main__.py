from calfold.commands.app import main

main()
