package workers

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The kit's own prompts, which every kind has: "guard" ends each system
// prompt, and "fold" shortens an agent's history.
//
//go:embed prompts/*.md
var kitPrompts embed.FS

// loadPrompts reads the kit's prompts, the kind's, and the operator's
// replacements for either.
func loadPrompts(spec Spec, dir string) (map[string]string, error) {
	prompts := map[string]string{}
	for _, files := range []fs.FS{kitPrompts, spec.Prompts} {
		if files == nil {
			continue
		}
		if err := readPrompts(files, func(name, text string) error { prompts[name] = text; return nil }); err != nil {
			return nil, err
		}
	}
	if dir == "" {
		return prompts, nil
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("read prompts: %w", err)
	}
	dir = filepath.Join(dir, spec.Kind)
	err := readPrompts(os.DirFS(dir), func(name, text string) error {
		if _, ok := prompts[name]; !ok {
			return fmt.Errorf("%s replaces no prompt (check its name)", filepath.Join(dir, name+".md"))
		}
		prompts[name] = text
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return prompts, err
}

func readPrompts(files fs.FS, add func(name, text string) error) error {
	return fs.WalkDir(files, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, isPrompt := strings.CutSuffix(d.Name(), ".md")
		if !isPrompt || d.IsDir() {
			return nil
		}
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
		return add(name, strings.TrimSpace(text))
	})
}

// system returns the system prompt from a named file, or else from text.
func (w *Worker) system(name, text string) (string, error) {
	if name != "" {
		var ok bool
		if text, ok = w.prompts[name]; !ok {
			return "", Permanent(fmt.Errorf("the %s worker has no prompt %s.md", w.spec.Kind, name))
		}
	}
	return text + "\n\n" + w.prompts["guard"], nil
}
