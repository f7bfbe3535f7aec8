from bench.judge.tables import main

main()
