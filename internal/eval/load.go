package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/config/userfile"
	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/text/cut"
)

const maxFileBytes = 4 << 20

// Load reads and checks a suite. It does not look for the documents.
func Load(path string) (*Suite, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the suite: %w (name a JSON file such as eval/databases.json)", err)
	}
	defer f.Close()
	s := &Suite{}
	err = decode(f, s)
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a suite: %w (see the format in docs/analyst/quality.md)", path, err)
	}
	return s, nil
}

// AddWords gives aspects the phrases that a JSON file lists under their questions, and returns
// the questions that it has none for. One file may serve several suites.
func (s *Suite) AddWords(path string) (without []string, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the words: %w (name a JSON file)", err)
	}
	defer f.Close()
	var words map[string][]string
	if err := decode(f, &words); err != nil {
		return nil, fmt.Errorf(`%s is not a file of words: %w (write {"QUESTION": ["PHRASE"]})`, path, err)
	}
	for _, question := range slices.Sorted(maps.Keys(words)) {
		i := s.column(question)
		if i < 0 {
			continue
		}
		s.Aspects[i].Words = append(s.Aspects[i].Words, words[question]...)
		if err := study.TidyAspect(s.Aspects[i].Aspect); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, a := range s.Aspects {
		if len(a.Words) == 0 {
			without = append(without, a.Question)
		}
	}
	if len(without) == len(s.Aspects) {
		return nil, fmt.Errorf("%s has words for none of the suite's questions (spell them as the suite does)", path)
	}
	return without, nil
}

// UnmarshalJSON leaves the reading to the study file's code, so that both take the same keys.
func (a *Aspect) UnmarshalJSON(data []byte) error {
	// Go's own spelling of JSON has none of the escapes that YAML lacks.
	var written any
	if err := json.Unmarshal(data, &written); err != nil {
		return err
	}
	respelled, err := json.Marshal(written)
	if err != nil {
		return err
	}
	node, err := yamlfile.Parse(string(respelled))
	if err == nil {
		a.Aspect, err = studyfile.Aspect(node)
	}
	if errors.Is(err, yamlfile.ErrEmpty) {
		return errors.New("an aspect is empty")
	}
	if located, ok := errors.AsType[*userfile.LineError](err); ok {
		err = located.Err // its line is not one of the suite's
	}
	if err != nil {
		return fmt.Errorf("in %s: %w", cut.Chars(string(respelled), 80), err)
	}
	return nil
}

// decode reads JSON, however it was saved, and refuses unknown fields.
func decode(r io.Reader, into any) error {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileBytes {
		return fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	text, _, err := userfile.Text(data)
	if err != nil {
		return err
	}
	data = []byte(text)
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err = dec.Decode(into)
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", lineAt(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: a JSON %s does not belong there", lineAt(wrong.Offset), wrong.Value)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if dec.More() {
		return errors.New("there is text after its end")
	}
	return nil
}

func (s *Suite) check() error {
	if len(s.Subjects) == 0 || len(s.Aspects) == 0 || len(s.Cells) == 0 {
		return errors.New("it needs subjects, aspects and cells")
	}
	for _, subject := range s.Subjects {
		if !filepath.IsLocal(filepath.FromSlash(subject.Root)) {
			return fmt.Errorf("the root of %q must be a path within the folder of documents", subject.Name)
		}
	}
	seen := map[[2]int]bool{}
	for i := range s.Cells {
		c := &s.Cells[i]
		key := [2]int{s.row(c.Subject), s.column(c.Aspect)}
		switch {
		case s.row(c.Subject) < 0:
			return fmt.Errorf("cell %d: %q is not among the subjects", i+1, c.Subject)
		case s.column(c.Aspect) < 0:
			return fmt.Errorf("cell %d: %q is not among the aspects", i+1, c.Aspect)
		case seen[key]:
			return fmt.Errorf("cell %d repeats an earlier one", i+1)
		case (c.Answer == nil) != (len(c.Evidence) == 0):
			return fmt.Errorf("cell %d must have both an answer and evidence, or neither", i+1)
		case c.Answer == nil && c.Value != "":
			return fmt.Errorf("cell %d has a value but no answer", i+1)
		}
		seen[key] = true
		if err := c.compile(); err != nil {
			return fmt.Errorf("cell %d: %w", i+1, err)
		}
	}
	return nil
}

func (c *Cell) compile() (err error) {
	for _, pattern := range c.Evidence {
		re, err := compile(pattern, "quote")
		if err != nil {
			return err
		}
		c.patterns = append(c.patterns, re)
	}
	if c.Value != "" {
		c.value, err = compile(c.Value, "answer")
	}
	return err
}

// compile reads a pattern for a quote or an answer, which holds in any letter case.
func compile(pattern, what string) (*regexp.Regexp, error) {
	re, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return nil, err
	}
	if re.MatchString("") {
		return nil, fmt.Errorf("the pattern %q matches any %s", pattern, what)
	}
	return re, nil
}
