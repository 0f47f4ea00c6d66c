package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// RootFile marks a project's folder.
const RootFile = "stb.hcl"

const (
	localFile     = "stb.local.hcl"
	fileSuffix    = ".stb.hcl"
	byteOrderMark = "\uFEFF"
)

// projectPaths lists the project's HCL files, the local override included, by name.
func projectPaths(files fs.FS) ([]string, Diagnostics) {
	if _, err := fs.Stat(files, RootFile); err != nil {
		return nil, unreadable(RootFile, err)
	}
	var paths []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		switch {
		case entry.IsDir() && (hidden || isProject(files, name)):
			return fs.SkipDir
		case entry.IsDir() || hidden:
		case name == RootFile || name == localFile || strings.HasSuffix(name, fileSuffix):
			paths = append(paths, name)
		}
		return nil
	})
	if err != nil {
		return nil, mistake(Location{}, "Cannot list the project's files", err.Error())
	}
	slices.Sort(paths)
	return paths, nil
}

func isProject(files fs.FS, dir string) bool {
	_, err := fs.Stat(files, path.Join(dir, RootFile))
	return err == nil
}

// readText returns a file's content if it is UTF-8 and within the size limit.
func readText(files fs.FS, name string) (string, Diagnostics) {
	content, err := readLimited(files, name)
	if err != nil {
		return "", unreadable(name, err)
	}
	const advice = "Save the file as UTF-8."
	switch {
	case len(content) > maxFileSize:
		return "", mistake(startOf(name), "File is too large",
			fmt.Sprintf("A file may have at most %d MiB. Split it into several.", maxFileSize>>20))
	case isUTF16(content):
		return "", mistake(startOf(name), "File is encoded as UTF-16 or UTF-32", advice)
	case !utf8.Valid(content):
		return "", mistake(firstInvalidByte(name, content), "File is not valid UTF-8", advice)
	case bytes.ContainsRune(content, '\r') && !bytes.ContainsRune(content, '\n'): // a comment would swallow it whole
		return "", mistake(startOf(name), "Lines end in a carriage return alone", "Save the file with LF or CRLF line endings.")
	}
	return string(content), nil
}

func readLimited(files fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for its writer
		return nil, errors.New("not a regular file")
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	return content, errors.Join(err, file.Close())
}

// isUTF16 looks for a byte order mark, or the zero half of a first ASCII character.
func isUTF16(content []byte) bool {
	first := content[:min(len(content), 2)]
	return string(first) == "\xff\xfe" || string(first) == "\xfe\xff" || bytes.IndexByte(first, 0) >= 0
}

func firstInvalidByte(name string, content []byte) Location {
	location := startOf(name)
	for line := range bytes.Lines(content) {
		if !utf8.Valid(line) {
			break
		}
		location.Line++
	}
	return location
}

func unreadable(name string, err error) Diagnostics {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return mistake(startOf(name), fmt.Sprintf("Cannot read %s", name), err.Error())
}

func startOf(name string) Location { return Location{File: name, Line: 1, Column: 1, EndColumn: 1} }

// clean removes the differences between editors, which must not reach a query.
func clean(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}
