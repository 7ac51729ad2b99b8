package statestore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/engine"
	"mapsql/internal/lists"
	"mapsql/internal/state"
)

// FindUnsaved returns those of uses that the database does not store and, only if there are any, the names of the entries that it does
// store. It creates no database.
func FindUnsaved(ctx context.Context, store Store, uses []state.Use) (unsaved []state.Use, savedNames []string, err error) {
	if store.DSN.IsMissingFile() || store.DSN == engine.Memory {
		return uses, nil, nil
	}
	err = runTransaction(ctx, store, func(t *table) error {
		isUsed := &sql.In{X: sql.ColumnNamed(state.Entry.Name), List: lists.Map(uses, func(use state.Use) sql.Expr { return sql.Text(use.Entry) })}
		if err := t.forEachRow(sql.And(isUsed, buildEquals(state.Item, "")), t.addEntry); err != nil {
			return err
		}
		if unsaved = lists.Filter(uses, func(use state.Use) bool { return t.entries[use.Entry] == nil }); len(unsaved) == 0 {
			return nil
		}
		err := t.forEachRow(buildEquals(state.Item, ""), t.addEntry)
		savedNames = slices.Sorted(maps.Keys(t.entries))
		return err
	})
	return unsaved, savedNames, err
}

// Rename moves the entry oldPath, and all entries below that path, to newPath. It returns them under their new names,
// and overwrites nothing. If uses is not nil, one of them must be at or below newPath.
func Rename(ctx context.Context, dsn engine.DSN, oldPath, newPath string, uses []state.Use) (renamed []*Entry, err error) {
	oldPath, newPath = strings.TrimSuffix(oldPath, "/"), strings.TrimSuffix(newPath, "/")
	if newPath == "" {
		return nil, fmt.Errorf("the new name of %s is empty", oldPath)
	}
	if uses != nil && !slices.ContainsFunc(uses, func(use state.Use) bool { return isAtOrBelow(use.Entry, newPath) }) {
		return nil, newUnknownEntryError("no job in the input uses an entry at or below "+newPath, newPath, listWithPrefixes(mergeEntries(nil, uses)))
	}
	err = runTransaction(ctx, Store{DSN: memoryIfMissing(dsn)}, func(t *table) error {
		names := map[string]bool{} // unlike t.entries, it includes the records of runs
		err := t.forEachRow(nil, func(row *Entry, item string) error {
			if names[row.Name] = true; isAtOrBelow(row.Name, oldPath) && row.CheckFormat() != nil {
				return row.CheckFormat()
			}
			return t.addEntry(row, item)
		})
		if err != nil {
			return err
		}
		oldNames := lists.Filter(slices.Sorted(maps.Keys(names)), func(name string) bool { return isAtOrBelow(name, oldPath) })
		if len(oldNames) == 0 {
			return newUnknownEntryError("there is no entry at or below "+oldPath, oldPath, listWithPrefixes(mergeEntries(t.entries, nil)))
		}
		for _, oldName := range oldNames {
			newName := newPath + oldName[len(oldPath):]
			if names[newName] {
				return fmt.Errorf("%s already exists, so nothing is renamed; mapsql state reset removes it", newName)
			}
			if utf8.RuneCountInString(newName) > state.Entry.Type.Precision {
				return fmt.Errorf("%s is longer than %d characters, so nothing is renamed", newName, state.Entry.Type.Precision)
			}
			if err := t.renameEntry(oldName, newName); err != nil {
				return err
			}
			if entry := t.entries[oldName]; entry != nil {
				entry.Name, renamed = newName, append(renamed, entry)
			}
		}
		return nil
	})
	return renamed, err
}

func isAtOrBelow(name, prefix string) bool { return strings.HasPrefix(name+"/", prefix+"/") }

// listWithPrefixes adds the paths of the entries' jobs, workflows and folders, as candidates for a suggestion.
func listWithPrefixes(entries []*Entry) (all []*Entry) {
	for _, entry := range entries {
		for name, isPath := entry.Name, true; isPath; name, _, isPath = strings.CutLast(name, "/") {
			all = append(all, &Entry{Name: name})
		}
	}
	return all
}

func (t *table) renameEntry(oldName, newName string) error {
	where := buildEquals(state.Entry, oldName)
	if !t.mustOverwrite() {
		return t.exec(&sql.Update{Table: newTableRef(), Set: []sql.Assignment{{Column: sql.Ident{Name: state.Entry.Name}, Value: sql.Text(newName)}}, Where: where})
	}
	rows := buildSelectAll(newTableRef(), where).Body[0]
	rows.Items[0] = sql.Item{Expr: sql.Text(newName), Alias: sql.Ident{Name: "renamed_entry"}}
	t.added = append(t.added, rows)
	return t.remove(oldName)
}
