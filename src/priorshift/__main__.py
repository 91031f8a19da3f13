from priorshift.cli.main import main

raise SystemExit(main())
