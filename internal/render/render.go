// Package render turns a run into the files that people and scripts read:
// report.md, report.html, result.json, matrix.csv and matrix.xlsx.
//
// Whatever came from a page, a model or a user is text in every format. Time
// and memory are linear in the number of findings.
package render

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Write puts the run's files in dir, which it creates if need be, and returns
// their paths. Each file is replaced atomically.
func Write(dir string, run *forayv1.Run) ([]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("create the output folder: %w (choose another with --out)", err)
	}
	path := filepath.Join(dir, "result.json")
	if err := replace(path, func(w io.Writer) error { return JSON(w, run) }); err != nil {
		return nil, err
	}
	return []string{path}, nil
}

func replace(path string, write func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".foray-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	b := bufio.NewWriter(f)
	if err := errors.Join(write(b), b.Flush(), f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
