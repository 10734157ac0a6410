// Package subjectlist reads a study's subjects from a spreadsheet or a typed list.
package subjectlist

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/foray/foray/internal/config/userfile"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The limits that docs/analyst/study.md states.
const (
	maxColumns       = 1_000
	maxLineBytes     = 256 << 10
	maxFileBytes     = 16 << 20
	maxUnzippedBytes = 128 << 20
)

// Load reads a CSV, TSV or XLSX file, or one subject a line, and returns notices of what it merged, skipped or
// guessed. The content decides the format. Folders are relative to the file.
func Load(path string) ([]*forayv1.Subject, []string, error) {
	data, err := userfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, nil, err
	}
	return read(path, data, filepath.Dir(path))
}

// Read is Load for a list that was uploaded under a name. It touches no file, so a folder must be an absolute path.
func Read(name string, data []byte) ([]*forayv1.Subject, []string, error) {
	if len(data) > maxFileBytes {
		const tooLarge = "the list is larger than %d MiB: split it, or remove what the study does not need"
		return nil, nil, userfile.Wrap(name, fmt.Errorf(tooLarge, maxFileBytes>>20))
	}
	return read(name, data, "")
}

// Write returns subjects as text that Read reads back. Optional columns that no subject fills are left out.
func Write(subjects []*forayv1.Subject) string {
	if len(subjects) == 0 {
		return ""
	}
	rows := [][roles]string{{"Name", "Website", "Folder", "Aliases", "Notes"}}
	used := [roles]bool{roleName: true, roleSite: true}
	for _, s := range subjects {
		row := [roles]string{s.Name, s.Site, s.Folder, joinAliases(s.Aliases), s.Notes}
		for i, cell := range row {
			used[i] = used[i] || cell != ""
		}
		rows = append(rows, row)
	}
	var text strings.Builder
	out := csv.NewWriter(&text)
	for _, row := range rows {
		var cells []string
		for i, cell := range row {
			if used[i] {
				cells = append(cells, cell)
			}
		}
		_ = out.Write(cells) // a Builder never fails
	}
	out.Flush()
	return text.String()
}

// read takes folders to be relative to dir. If dir is empty, they must be absolute.
func read(path string, data []byte, dir string) ([]*forayv1.Subject, []string, error) {
	t, notices, err := readTable(data, strings.ToLower(filepath.Ext(path)))
	if err != nil {
		return nil, nil, userfile.Wrap(path, err)
	}
	if t.sheet != nil {
		defer t.sheet.close()
	}
	subjects, more, err := t.subjects(dir)
	if err != nil {
		return nil, nil, userfile.Wrap(path, err)
	}
	return subjects, userfile.Notices(path, append(notices, more...)), nil
}

func readTable(data []byte, extension string) (table, []string, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return readWorkbook(data)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return table{}, nil, errors.New(
			"this is an old or password-protected Excel file: save it as XLSX without a password, or as CSV")
	}
	return readDelimited(data, extension)
}
