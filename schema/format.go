package schema

import (
	"io/fs"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// File is the new content of a project file.
type File struct {
	Path    string // relative to the project's folder, with slashes
	Content []byte
}

// Format returns the project's files, stb.local.hcl included, that are not in the
// canonical layout, as they should be. It writes nothing. A file that does not
// parse is reported and left out.
func Format(files fs.FS) (changed []File, diags Diagnostics) {
	paths, diags := projectPaths(files)
	for _, path := range paths {
		content, problems := readText(files, path)
		doc := newDocument(path, content)
		if problems == nil {
			_, problems = doc.parseConfig() // hclwrite accepts anything
		}
		if diags = append(diags, problems...); problems != nil {
			continue
		}
		formatted := inStyleOf(content, unshield(string(hclwrite.Format([]byte(doc.text)))))
		if formatted != content {
			changed = append(changed, File{Path: path, Content: []byte(formatted)})
		}
	}
	return changed, diags.Sorted()
}

// inStyleOf gives text the byte order mark and first line ending of the original.
func inStyleOf(original, text string) string {
	if firstLine, _, _ := strings.Cut(original, "\n"); strings.HasSuffix(firstLine, "\r") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if strings.HasPrefix(original, byteOrderMark) {
		text = byteOrderMark + text
	}
	return text
}
