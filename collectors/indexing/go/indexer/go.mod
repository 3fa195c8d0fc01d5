module protocov/indexer

go 1.23
