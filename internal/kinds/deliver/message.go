package deliver

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/foray/foray/internal/runtime/mask"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	report        = forayv1.SendContent_SEND_CONTENT_REPORT
	changes       = forayv1.SendContent_SEND_CONTENT_CHANGES
	digestContent = forayv1.SendContent_SEND_CONTENT_DIGEST
	waits         = forayv1.SendContent_SEND_CONTENT_WAITS
	alerts        = forayv1.SendContent_SEND_CONTENT_ALERTS
)

// message is what there is to say, before it has a destination's form.
type message struct {
	out       *forayv1.Outgoing
	run       *forayv1.Run
	publicURL string
	// answerable holds the waits that the reader can answer from the message.
	answerable []card
}

func (m *message) content() forayv1.SendContent { return max(m.out.Send.Content, report) }

// isAboutChanges reports whether the message leads with what changed, and has no list of findings.
func (m *message) isAboutChanges() bool {
	return m.content() == changes || m.content() == digestContent
}

// link is the page for the message, or empty.
func (m *message) link() string {
	switch {
	case m.publicURL == "":
		return ""
	case m.content() == waits:
		return m.publicURL + "/inbox"
	}
	return m.publicURL + "/runs/" + url.PathEscape(m.run.Id)
}

// identifiers are the fields that must go out as they are, whatever they look like.
var identifiers = []protoreflect.Name{"id", "run_id", "task_id", "trace_id", "since", "sha256"}

// scrub masks keys and personal numbers in all that the message is made from, so
// that nothing need be masked in a rendered file.
func (m *message) scrub(maskKeys func(string) string) {
	masked := map[string]string{}
	hide := func(s string) string {
		if _, known := masked[s]; !known {
			masked[s] = mask.Personal(maskKeys(s))
		}
		return masked[s]
	}
	// Cells are found by their names, which must stay apart.
	taken := map[string]int{}
	keepApart := func(name string) {
		hidden := hide(name)
		if hidden == name {
			return
		}
		taken[hidden]++
		if taken[hidden] > 1 {
			masked[name] = fmt.Sprintf("%s (%d)", hidden, taken[hidden])
		}
	}
	for _, s := range m.run.Study.GetSubjects() {
		keepApart(s.Name)
	}
	for _, a := range m.run.Study.GetAspects() {
		keepApart(a.Question)
	}
	for _, f := range m.run.Findings {
		scrubAnswer(f)
	}
	for _, c := range m.run.Changes {
		scrubAnswer(c.Before)
		scrubAnswer(c.After)
	}
	rewrite(m.run.ProtoReflect(), hide)
	rewrite(m.out.ProtoReflect(), hide)
}

// scrubAnswer masks the numbers that only a question or a column's name shows to be
// personal, in the quotes too, and drops the typed values that repeat them.
func scrubAnswer(f *forayv1.Finding) {
	if f == nil {
		return
	}
	var numbers []string
	scrub := func(question string, text *string) bool {
		masked, number := maskAfter(question, *text)
		if number != "" {
			numbers = append(numbers, number, mask.Mark)
		}
		changed := masked != *text
		*text = masked
		return changed
	}
	scrubPart := func(question string, p *forayv1.Part) {
		if scrub(question, &p.Value) {
			p.TypedValue = nil
		}
	}
	for _, p := range f.Parts {
		scrubPart(f.Aspect, p)
	}
	table := f.TypedValue.GetTable()
	for _, row := range table.GetRows() {
		for i, p := range row.Cells[:min(len(row.Cells), len(table.Columns))] {
			scrubPart(table.Columns[i], p)
			scrubPart(f.Aspect, p)
		}
	}
	quotes := slices.Clone(f.Evidence)
	for _, r := range f.Refused {
		scrub(f.Aspect, &r.Value)
		quotes = append(quotes, r.Evidence...)
	}
	if scrub(f.Aspect, &f.Value) && f.TypedValue.GetNumber() != nil {
		f.TypedValue = nil
	}
	if numbers == nil {
		return
	}
	hide := strings.NewReplacer(numbers...).Replace
	f.Value = hide(f.Value)
	f.Reason = hide(f.Reason)
	if f.TypedValue != nil {
		rewrite(f.TypedValue.ProtoReflect(), hide)
	}
	for _, r := range f.Refused {
		r.Reason = hide(r.Reason)
	}
	for _, e := range quotes {
		rewrite(e.ProtoReflect(), hide)
	}
}

// maskAfter masks an answer as it reads after its question. It returns what it took out, if that is one stretch.
func maskAfter(question, answer string) (masked, number string) {
	question = mask.Personal(question) + ": "
	masked, ok := strings.CutPrefix(mask.Personal(question+answer), question)
	if !ok || masked == answer {
		return answer, ""
	}
	if before, after, _ := strings.Cut(masked, mask.Mark); strings.HasSuffix(answer[len(before):], after) {
		number = answer[len(before) : len(answer)-len(after)]
	}
	return masked, number
}

// rewrite passes every text of a message through hide, the keys of maps included.
func rewrite(m protoreflect.Message, hide func(string) string) {
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		rewritten := func(v protoreflect.Value) protoreflect.Value {
			switch inner := v.Interface().(type) {
			case string:
				return protoreflect.ValueOfString(hide(inner))
			case protoreflect.Message:
				rewrite(inner, hide)
			}
			return v
		}
		switch {
		case slices.Contains(identifiers, field.Name()):
		case field.IsList():
			for i := range v.List().Len() {
				v.List().Set(i, rewritten(v.List().Get(i)))
			}
		case field.IsMap():
			fresh := m.NewField(field)
			v.Map().Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
				fresh.Map().Set(rewritten(key.Value()).MapKey(), rewritten(value))
				return true
			})
			m.Set(field, fresh)
		default:
			m.Set(field, rewritten(v))
		}
		return true
	})
}
