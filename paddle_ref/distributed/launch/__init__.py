"""``python -m paddle_ref.distributed.launch``: start one worker for each card.

``cli`` reads the options, ``plan`` gives each worker its variables, and ``job`` runs ``mpiexec``.
That starts a ``keeper`` for each rank, whose child, the ``worker``, runs the user's script.
"""


def launch() -> None:
    """Run the launcher with the arguments in ``sys.argv``, and exit."""
    from paddle_ref.distributed.launch.cli import main

    main()
