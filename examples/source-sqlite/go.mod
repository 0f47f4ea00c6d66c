// go.work supplies stb from this checkout. In a copy, delete go.work and run go mod tidy.
module example.com/stb-source-sqlite

go 1.26.0

require modernc.org/sqlite v1.64.0
