from paddle_ref.tools.cli import main

main()
