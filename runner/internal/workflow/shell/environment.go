package shell

import (
	"os"
	"slices"

	"mapsql/internal/lazyregexp"
)

// connectionVariable matches NAME=VALUE where NAME is a connection setting or VALUE contains a database URL.
var connectionVariable = lazyregexp.New(`(?is)^MAPSQL_(DB|CONNECTION)=|\b(postgres|postgresql|mysql|mariadb|tidb|sqlserver|mssql|oracle|sc)(\+\w+)?://|\bjdbc:\w+:`)

// buildEnvironment returns the process's environment without connection URLs, which may contain passwords.
func buildEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), connectionVariable().MatchString)
}
