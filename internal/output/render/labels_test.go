package render

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryLabelThatTheCodeNamesExists(t *testing.T) {
	t.Parallel()
	named := regexp.MustCompile(`(?:\bl|labels)(?:\[|\.(?:get|format|pair)\()"(\w+)"[\]),]|[{(]t "(\w+)"`)
	sources, _ := filepath.Glob("*.go")
	templates, _ := filepath.Glob("page/*.html")
	for _, file := range append(sources, templates...) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range named.FindAllStringSubmatch(string(text), -1) {
			if key := m[1] + m[2]; english()[key] == "" && !strings.HasSuffix(file, "_test.go") {
				t.Errorf("%s names the label %s, which English lacks", file, key)
			}
		}
	}
}

func TestEveryLanguageHasEveryLabel(t *testing.T) {
	t.Parallel()
	english, _, _ := loadLabels("")
	verbs := regexp.MustCompile(`%\S*?[sd]`)
	for tag, want := range map[string]string{
		"de": "de", "FR": "fr", "es-419": "es", "ja": "ja", "zh_CN": "zh", "fi": "en", "../x": "en",
	} {
		l, lang, err := loadLabels(tag)
		if err != nil || lang != want {
			t.Fatalf("loadLabels(%q) gave %q, %v", tag, lang, err)
		}
		for key := range english {
			if l[key] == "" || !slices.Equal(verbs.FindAllString(l[key], -1), verbs.FindAllString(english[key], -1)) {
				t.Errorf("%s: %s = %q", lang, key, l[key])
			}
		}
	}
}

// JSON lets a later label replace an earlier one of its key in silence.
func TestNoLabelIsGivenTwice(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("labels/*.json")
	for _, file := range files {
		text := read(t, file)
		for key := range decode[labels](t, text) {
			if n := strings.Count(text, `"`+key+`":`); n != 1 {
				t.Errorf("%s has %s %d times", file, key, n)
			}
		}
	}
}
