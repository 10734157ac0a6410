package studyfile

import (
	"cmp"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/domain/studyfield"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// key is a top-level key of a study file.
type key struct {
	name string
	// read fills in the study from the key's value.
	read func(yamlfile.Node) error
	// value is what the study holds now, in a form that mapping takes.
	value any
}

// Keys lists the top-level keys that a study file may have.
func Keys() (names []string) {
	l := &loader{study: &forayv1.Study{Rules: &forayv1.SourceRules{}}}
	for _, k := range l.keys() {
		names = append(names, k.name)
	}
	return names
}

// keys returns the keys of the loader's study, in the order of studyfield.All.
func (l *loader) keys() []key {
	var keys []key
	for _, f := range studyfield.All {
		keys = append(keys, l.keysOf(f)...)
	}
	return keys
}

// keysOf returns the keys that spell one field. A field with a Max needs no case here.
func (l *loader) keysOf(f studyfield.Field) []key {
	s := l.study
	switch f.Name {
	case "find":
		return []key{{"find", l.find, findNode(s.Find)}}
	case "subjects":
		return []key{{"subjects", yamlfile.Each(l.subject), sequence(s.Subjects, subjectNode)}}
	case "aspects":
		return []key{{"aspects", yamlfile.Each(l.aspect), sequence(s.Aspects, aspectNode)}}
	case "sources":
		return []key{{"sources", yamlfile.Each(l.source), s.Sources}}
	case "tasks":
		return []key{{"tasks", yamlfile.Each(l.task), sequence(s.Tasks, taskNode)}}
	case "limits":
		return []key{{"limits", l.limits, limitsNode(s.Limits)}}
	case "workers":
		return []key{{"workers", l.workers, workersNode(s.Workers)}}
	case "rules":
		return ruleKeys(s)
	case "language":
		return []key{{"language", yamlfile.Into(&s.Language, yamlfile.Parsed(study.ParseLanguage)), s.Language}}
	case "review":
		return []key{{"review", l.review, reviewNode(s.Review)}}
	case "deliver":
		return []key{{"deliver", yamlfile.Each(l.send), sequence(s.Deliver, sendNode)}}
	}
	if f.Max > 0 && !f.Has(studyfield.NotInFile) {
		return []key{plainKey(s, f)}
	}
	return nil
}

// ruleKeys spells the source rules, which a file has at its top level. The study gets rules only if one is read.
func ruleKeys(s *forayv1.Study) []key {
	rules := cmp.Or(s.Rules, &forayv1.SourceRules{})
	keys := []key{
		{"allow", yamlfile.Into(&rules.Allow, readDomains), rules.Allow},
		{"deny", yamlfile.Into(&rules.Deny, readDomains), rules.Deny},
		{"max_age", yamlfile.Into(&rules.MaxAge, yamlfile.Node.Duration), rules.MaxAge},
		{"wikipedia", yamlfile.Into(&rules.Wikipedia, yamlfile.Node.Boolean), rules.Wikipedia},
	}
	for i, k := range keys {
		keys[i].read = func(n yamlfile.Node) error {
			s.Rules = rules
			return k.read(n)
		}
	}
	return keys
}

// plainKey spells a string or an int32 under its name in the schema.
func plainKey(s *forayv1.Study, f studyfield.Field) key {
	message, d := s.ProtoReflect(), f.Descriptor()
	read := func(n yamlfile.Node) error {
		if d.Kind() == protoreflect.StringKind {
			text, err := n.Text()
			message.Set(d, protoreflect.ValueOfString(text))
			return err
		}
		count, err := yamlfile.UpTo(f.Max)(n)
		message.Set(d, protoreflect.ValueOfInt32(count))
		return err
	}
	return key{string(f.Name), read, message.Get(d).Interface()}
}
