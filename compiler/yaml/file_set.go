package yaml

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mapsql/internal/diag"
	"mapsql/internal/lazyregexp"
	"mapsql/internal/model"
)

// fileSet contains the files that are read together, so that a session can find its mapping in any of them.
type fileSet struct {
	files    []*parsedFile // the files that the caller named
	byPath   map[string]*parsedFile
	mappings map[string][]*definition       // of files, by the folded names of the mapping and of its session
	nearby   map[string]map[string][]string // for a directory, the files in and below it that may define a name
	copied   int                            // the values and ports of the mappings that were built again for a session
}

// definition is one document of a file.
type definition struct {
	file     *parsedFile
	workflow *workflowDocument

	index                 int        // of a mapping, among the file's documents
	job                   *model.Job // nil once a session owns it
	name, folder, session string
	used                  bool
}

func newFileSet() *fileSet {
	return &fileSet{byPath: map[string]*parsedFile{}, mappings: map[string][]*definition{}, nearby: map[string]map[string][]string{}}
}

// canonicalizePath returns the absolute path without symbolic links, so that a mapping which a session names is not also a job.
func canonicalizePath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	full, _ := filepath.Abs(path) // it fails only without a working directory, and then so does reading
	return full
}

func (l *fileSet) add(file *parsedFile) {
	l.files, l.byPath[canonicalizePath(file.name)] = append(l.files, file), file
	for _, m := range file.mappings {
		l.mappings[foldCase(m.name)] = append(l.mappings[foldCase(m.name)], m)
		if m.session != "" && foldCase(m.session) != foldCase(m.name) {
			l.mappings[foldCase(m.session)] = append(l.mappings[foldCase(m.session)], m)
		}
	}
}

// buildSet builds the workflows, and creates a job for each mapping that none of their sessions uses.
func (l *fileSet) buildSet() (*model.Set, error) {
	set := &model.Set{}
	var problems diag.List
	for _, file := range l.files {
		problems = append(problems, file.problems...)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	for _, file := range l.files {
		for _, w := range file.workflows {
			workflow, jobs, errs := l.buildWorkflow(w)
			set.Workflows, set.Jobs, problems = append(set.Workflows, workflow), append(set.Jobs, jobs...), append(problems, errs...)
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	for _, file := range l.files {
		for _, m := range file.mappings {
			if !m.used {
				set.Jobs = append(set.Jobs, m.job)
			}
		}
	}
	return set, nil
}

var (
	yamlName    = lazyregexp.New(`(?i)\.ya?ml$`)
	definedName = regexp.MustCompile(`(?m)^(?:mapping|session)[ \t]*:[ \t]*["']?([^\s"']+)`)
)

// findMapping returns the mapping that a session names, or reports an error and returns nil.
func (b *workflowBuilder) findMapping(name scalar) *definition {
	directory := filepath.Dir(b.origin.file.name)
	if yamlName().MatchString(name.Value) {
		path := name.Value
		if !filepath.IsAbs(path) {
			path = filepath.Join(directory, path)
		}
		return b.findOnlyMapping(name, path)
	}
	unqualified := foldCase(name.Value[strings.LastIndexByte(name.Value, '/')+1:])
	found := b.findNearest(name.Value, b.fileSet.mappings[unqualified])
	if len(found) == 0 {
		var nearby []*definition
		for _, path := range b.fileSet.indexDirectory(directory)[unqualified] {
			file := b.openFile(name, path)
			if file == nil {
				return nil
			}
			nearby = append(nearby, file.mappings...)
		}
		found = b.findNearest(name.Value, nearby)
	}
	switch len(found) {
	case 0:
		b.reportError(name, "yaml-unknown-name", "no mapping is named %s in the files given, nor in or below %s", name.Value, directory).
			setHint(cmp.Or(b.fileSet.suggestMapping(name.Value, directory), "give its file too, or name the file, as in mapping: ../mappings/NAME.yaml"))
	case 1:
		return found[0]
	default:
		b.reportError(name, "yaml-ambiguous", "%s is defined in %s and again in %s", name.Value, found[0].file.name, found[1].file.name).
			setHint("name the file, or write FOLDER/NAME")
	}
	return nil
}

func (b *workflowBuilder) findOnlyMapping(name scalar, path string) *definition {
	file := b.openFile(name, path)
	if file == nil {
		return nil
	}
	if len(file.mappings) != 1 {
		b.reportError(name, "yaml-ambiguous", "%s contains %d mappings; a file that a session names must contain exactly one", path, len(file.mappings))
		return nil
	}
	return file.mappings[0]
}

// openFile reads a file that the caller may not have named. In that case its mappings do not become jobs, and its workflows are
// ignored.
func (b *workflowBuilder) openFile(selected scalar, path string) *parsedFile {
	file := b.fileSet.byPath[canonicalizePath(path)]
	if file == nil {
		content, err := readContent(path)
		if err != nil {
			b.reportError(selected, "unreadable", "the mapping cannot be read: %v", err)
			return nil
		}
		file = parseFile(path, content)
		b.fileSet.byPath[canonicalizePath(path)], b.problems = file, append(b.problems, file.problems...)
	}
	if len(file.problems) > 0 {
		return nil
	}
	return file
}

// findNearest returns the best matches for NAME or FOLDER/NAME: those in the workflow's file, else those in its directory, else those
// in its repository folder.
func (b *workflowBuilder) findNearest(name string, candidates []*definition) (best []*definition) {
	folder, unqualified, inFolder := strings.Cut(name, "/")
	if !inFolder {
		folder, unqualified = b.top.Folder, name
	}
	bestScore := 0
	for _, m := range candidates {
		sameFolder := strings.EqualFold(m.folder, folder)
		isNamed := strings.EqualFold(m.name, unqualified) || strings.EqualFold(m.session, unqualified)
		if !isNamed || !sameFolder && (inFolder || folder != "" && m.folder != "") {
			continue
		}
		score := 1
		isInSameDirectory := canonicalizePath(filepath.Dir(m.file.name)) == canonicalizePath(filepath.Dir(b.origin.file.name))
		for _, isMatch := range []bool{m.file == b.origin.file, isInSameDirectory, sameFolder} {
			if score *= 2; isMatch {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, m)
		}
	}
	return best
}

// indexDirectory maps defined names to file paths. It does not parse the files, so that errors in unrelated ones have no effect.
func (l *fileSet) indexDirectory(directory string) map[string][]string {
	if names := l.nearby[directory]; names != nil {
		return names
	}
	names := map[string][]string{}
	// An unreadable file defines no name, and the session then reports that its mapping was not found.
	_ = filepath.WalkDir(directory+string(filepath.Separator), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		if yamlName().MatchString(path) {
			for _, name := range scanDefinedNames(path) {
				names[name] = append(names[name], path)
			}
		}
		return nil
	})
	l.nearby[directory] = names
	return names
}

func scanDefinedNames(path string) []string {
	content, err := readContent(path)
	if err != nil || !IsDefinition(path, content) {
		return nil
	}
	names := []string{foldCase(yamlName().ReplaceAllString(filepath.Base(path), ""))}
	for _, match := range definedName.FindAllSubmatch(decodeToUTF8(content), -1) {
		names = append(names, foldCase(string(match[1])))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *fileSet) suggestMapping(name, directory string) string {
	var names []string
	for _, list := range l.mappings {
		names = append(names, list[0].name)
	}
	for other := range l.indexDirectory(directory) {
		names = append(names, other)
	}
	slices.Sort(names)
	if names = slices.DeleteFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); len(name) > maxCompared {
		return ""
	}
	return diag.SuggestName(name, names)
}
