package workers

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The kit's own prompts, which every kind has: "guard" ends each system
// prompt, and "fold" shortens an agent's history.
//
//go:embed prompts/*.md
var kitPrompts embed.FS

// retiredPrompts are those that a release let operators replace, each with the one that does its work now.
var retiredPrompts = map[string]string{"report/takeaways": "report/section.md"}

// loadPrompts reads the kit's prompts, the kind's, and the operator's
// replacements for either.
func loadPrompts(spec Spec, dir string, log *slog.Logger) (map[string]string, error) {
	prompts := map[string]string{}
	for _, files := range []fs.FS{kitPrompts, spec.Prompts} {
		if files == nil {
			continue
		}
		read, err := readPrompts(files)
		if err != nil {
			return nil, err
		}
		maps.Copy(prompts, read)
	}
	if dir == "" {
		return prompts, nil
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("read prompts: %w", err)
	}
	dir = filepath.Join(dir, spec.Kind)
	replacements, err := readPrompts(os.DirFS(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(replacements)) {
		if successor := retiredPrompts[spec.Kind+"/"+name]; successor != "" {
			log.Warn("this prompt is no longer used", "file", filepath.Join(dir, name+".md"), "see", successor)
			continue
		}
		if _, ok := prompts[name]; !ok {
			return nil, fmt.Errorf("%s replaces no prompt (check its name)", filepath.Join(dir, name+".md"))
		}
		prompts[name] = replacements[name]
	}
	return prompts, nil
}

// readPrompts returns the text of each NAME.md by its name.
func readPrompts(files fs.FS) (map[string]string, error) {
	prompts := map[string]string{}
	err := fs.WalkDir(files, ".", func(path string, d fs.DirEntry, err error) error {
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
		prompts[name] = strings.TrimSpace(text)
		return nil
	})
	return prompts, err
}

// system returns the system prompt from a named file, or else from text.
func (w *Worker) system(name, text string) (string, error) {
	if name != "" {
		var ok bool
		text, ok = w.prompts[name]
		if !ok {
			return "", Permanent(fmt.Errorf("the %s worker has no prompt %s.md", w.spec.Kind, name))
		}
	}
	return text + "\n\n" + w.prompts["guard"], nil
}
