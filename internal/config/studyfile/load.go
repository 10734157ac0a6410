// Package studyfile reads and writes a study as YAML, and reads its parts from command-line arguments.
package studyfile

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/foray/foray/internal/config/userfile"
	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Load reads a study file, and returns notices of what it merged or guessed.
// Folders are relative to the file. The study may lack a goal and aspects, which
// flags can supply: call Normalize once it is complete.
func Load(path string) (*forayv1.Study, []string, error) {
	data, err := userfile.Read(path, yamlfile.MaxBytes)
	if err != nil {
		return nil, nil, err
	}
	l := loader{dir: filepath.Dir(path), study: &forayv1.Study{}}
	notices, err := l.load(data)
	if err != nil {
		return nil, nil, userfile.Wrap(path, err)
	}
	return l.study, userfile.Notices(path, notices), nil
}

// Aspect reads one aspect in any form that a study file takes.
func Aspect(n yamlfile.Node) (*forayv1.Aspect, error) {
	l := loader{study: &forayv1.Study{}}
	if err := l.aspect(n); err != nil {
		return nil, err
	}
	return l.study.Aspects[0], nil
}

// loader builds a study from the nodes of its file.
type loader struct {
	dir      string
	study    *forayv1.Study
	subjects study.SubjectSet
	notices  []string
}

func (l *loader) load(data []byte) ([]string, error) {
	text, notices, err := userfile.Text(data)
	if err != nil {
		return nil, err
	}
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	var fields []yamlfile.Field
	for _, k := range l.keys() {
		fields = append(fields, yamlfile.Key(k.name, k.read))
	}
	if err := root.Fields("a study", fields); err != nil {
		return nil, err
	}
	l.study.Subjects = l.subjects.List
	merged, err := study.Tidy(l.study)
	return slices.Concat(notices, l.notices, l.subjects.Notices(), merged), err
}

func (l *loader) subject(n yamlfile.Node) error {
	s := &forayv1.Subject{}
	fields := []yamlfile.Field{
		yamlfile.Key("name", yamlfile.Into(&s.Name, yamlfile.Node.Text)),
		yamlfile.Key("site", yamlfile.Into(&s.Site, yamlfile.Parsed(study.SiteURL))),
		yamlfile.Key("folder", yamlfile.Into(&s.Folder, yamlfile.Parsed(l.folder))),
		yamlfile.Key("aliases", yamlfile.Into(&s.Aliases, yamlfile.Node.Texts)),
		yamlfile.Key("notes", yamlfile.Into(&s.Notes, yamlfile.Node.Text)),
	}
	if n.IsScalar() {
		s.Name = n.Value
	} else if err := n.Fields("a subject", fields); err != nil {
		return err
	}
	study.SiteFromName(s)
	return l.subjects.Add(s, fmt.Sprintf("line %d", n.Line))
}

func (l *loader) folder(path string) (string, error) { return userfile.Folder(path, l.dir) }

func (l *loader) aspect(n yamlfile.Node) error {
	a := &forayv1.Aspect{}
	typed := false
	fields := []yamlfile.Field{
		yamlfile.Key("question", yamlfile.Into(&a.Question, yamlfile.Node.Text)),
		yamlfile.Key("type", func(n yamlfile.Node) error {
			typed = true
			return yamlfile.Into(&a.Type, yamlfile.Parsed(study.ParseAspectType))(n)
		}),
		yamlfile.Key("unit", yamlfile.Into(&a.Unit, yamlfile.Node.Text)),
		yamlfile.Key("choices", yamlfile.Into(&a.Choices, yamlfile.Node.Texts)),
		yamlfile.Key("columns", readColumns(a)),
		yamlfile.Key("words", yamlfile.Into(&a.Words, yamlfile.Node.Texts)),
	}
	if n.IsScalar() {
		a.Question = n.Value
	} else if err := n.Fields("an aspect", fields); err != nil {
		return err
	}
	if !typed {
		a.Type = value.Infer(a).Enum
	}
	l.study.Aspects = append(l.study.Aspects, a)
	return study.TidyAspect(a)
}

func (l *loader) source(n yamlfile.Node) error {
	text, err := n.Text()
	if err != nil {
		return err
	}
	source, err := userfile.Source(text, l.dir)
	l.study.Sources = append(l.study.Sources, source)
	return err
}

func (l *loader) limits(n yamlfile.Node) error {
	limits := &forayv1.Limits{}
	l.study.Limits = limits
	return n.Fields("limits", []yamlfile.Field{
		yamlfile.Key("cost_usd", yamlfile.Optional(&limits.CostMicros, yamlfile.Parsed(study.ParseUSD))),
		yamlfile.Key("tokens", yamlfile.Optional(&limits.Tokens, yamlfile.Node.Count)),
		yamlfile.Key("tool_calls", yamlfile.Optional(&limits.ToolCalls, yamlfile.Node.Count)),
		yamlfile.Key("time", yamlfile.Into(&limits.Time, yamlfile.Node.Duration)),
	})
}

func readDomains(n yamlfile.Node) ([]string, error) {
	list, err := n.Texts()
	if err != nil {
		return nil, err
	}
	return study.Domains(list)
}

func (l *loader) review(n yamlfile.Node) error {
	r := &forayv1.Review{}
	l.study.Review = r
	return n.Fields("review", []yamlfile.Field{
		yamlfile.Key("plan", yamlfile.Into(&r.Plan, yamlfile.Node.Boolean)),
		yamlfile.Key("kinds", yamlfile.Into(&r.Kinds, yamlfile.Node.Texts)),
		yamlfile.Key("tools", yamlfile.Into(&r.Tools, yamlfile.Node.Texts)),
		yamlfile.Key("expire", yamlfile.Into(&r.Expire, yamlfile.Node.Duration)),
		yamlfile.Key("on_expiry", yamlfile.Into(&r.ApproveOnExpiry, yamlfile.Parsed(study.ParseOnExpiry))),
		yamlfile.Key("questions", func(n yamlfile.Node) error {
			asks, err := n.Boolean()
			r.NoQuestions = !asks
			return err
		}),
	})
}

func (l *loader) send(n yamlfile.Node) error {
	to := n.Value
	what := []string{enum.Word(study.DefaultContent)}
	if !n.IsScalar() {
		fields := []yamlfile.Field{
			yamlfile.Key("to", yamlfile.Into(&to, yamlfile.Node.Text)),
			yamlfile.Key("send", yamlfile.Into(&what, yamlfile.Node.Texts)),
		}
		if err := n.Fields("a delivery", fields); err != nil {
			return err
		}
	}
	sends, err := study.SendsTo(to, what)
	l.study.Deliver = append(l.study.Deliver, sends...)
	return err
}

// eachSubject, as a task's subject, stands for one task for every subject.
const eachSubject = "each"

func (l *loader) task(n yamlfile.Node) error {
	t := &forayv1.StudyTask{}
	l.study.Tasks = append(l.study.Tasks, t)
	fields := []yamlfile.Field{
		yamlfile.Key("id", yamlfile.Into(&t.Id, yamlfile.Node.Text)),
		yamlfile.Key("kind", yamlfile.Into(&t.Kind, yamlfile.Node.Text)),
		yamlfile.Key("brief", yamlfile.Into(&t.Brief, yamlfile.Node.Text)),
		yamlfile.Key("subject", yamlfile.Into(&t.Subject, yamlfile.Node.Text)),
		yamlfile.Key("aspects", yamlfile.Into(&t.Aspects, yamlfile.Node.Texts)),
		yamlfile.Key("words", yamlfile.Into(&t.Words, yamlfile.Node.Texts)),
		yamlfile.Key("after", yamlfile.Into(&t.After, yamlfile.Node.Texts)),
		yamlfile.Key("optional", yamlfile.Into(&t.Optional, yamlfile.Node.Boolean)),
		yamlfile.Key("review", yamlfile.Into(&t.Review, yamlfile.Node.Boolean)),
	}
	if err := n.Fields("a task", fields); err != nil {
		return err
	}
	if t.Subject == eachSubject {
		t.Subject = ""
		t.EachSubject = true
	}
	return study.TidyTask(t)
}
