package engine

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mapsql/internal/lazyregexp"
)

var (
	// connectionString matches the key=value and user:password@host forms of other tools.
	connectionString = lazyregexp.New(`(?i)\b(password|pwd|host|server|dbname|user|data source|dsn)\s*=|^[^/\\]{2,}:.*@`)
	// serverName matches host:port, SQL Server's host,port and host\instance, a login, and a DNS name.
	serverName = lazyregexp.New(`(?i)[:@\\]|,\d+$|^localhost$|\.(com|net|org|io|edu|gov|cloud|internal|corp|lan|local|localdomain)$|^[a-z0-9-]+(\.[a-z][a-z0-9-]*){2,}$`)
	// databaseExtension marks a name that was meant as a file.
	databaseExtension = lazyregexp.New(`(?i)\.(duckdb|duck|ddb|db|dat|data|bak|tmp)$`)
	windowsDrive      = regexp.MustCompile(`^[A-Za-z]:[\\/]`)
)

// checkFilePath rejects a path that was probably meant as a server, and would become a new, empty database. Its errors do not repeat
// path, which may contain a password.
func checkFilePath(path string) error {
	if strings.ContainsAny(path, "?#") && !connectionString().MatchString(path) {
		return errors.New("the path of a DuckDB file cannot contain ? or #")
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.ContainsAny(path, "?#") {
		return nil
	}
	switch {
	case strings.TrimSpace(path) == "":
		return errors.New("the value is empty: " + dsnForms)
	case connectionString().MatchString(path):
		return errors.New("the database is neither a URL nor a file: " + dsnForms)
	case resemblesServer(path):
		return errors.New("the value looks like a host or a login, and is no existing file or directory: " + dsnForms + ", such as ./name.duckdb")
	}
	return nil
}

func resemblesServer(path string) bool {
	if windowsDrive.MatchString(path) || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../") {
		return false
	}
	directory, name := filepath.Split(path)
	if _, err := os.Stat(directory); directory != "" && err != nil { // host/database or user/password@alias
		host, _, _ := strings.Cut(path, "/")
		return !databaseExtension().MatchString(name) || strings.ContainsAny(path, ":@") || isHost(host)
	}
	return !databaseExtension().MatchString(name) && isHost(name)
}

func isHost(name string) bool { return serverName().MatchString(name) || net.ParseIP(name) != nil }
