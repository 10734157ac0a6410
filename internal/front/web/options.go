package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const day = 24 * time.Hour

// options are the form's fields for what may be read, the language and the deliveries.
type options struct {
	Allow, Deny, MaxAge, Language string
	Wikipedia                     bool
	// Deliver holds NAME=WHAT for each box that is ticked.
	Deliver []string
}

func optionsOf(st *forayv1.Study) options {
	o := options{
		Allow: strings.Join(st.Rules.GetAllow(), "\n"), Deny: strings.Join(st.Rules.GetDeny(), "\n"),
		MaxAge: ageText(st.Rules.GetMaxAge()), Wikipedia: st.Rules.GetWikipedia(), Language: st.Language,
	}
	for _, send := range st.Deliver {
		o.Deliver = append(o.Deliver, sendValue(send.Destination, cmp.Or(send.Content, study.DefaultContent)))
	}
	return o
}

func sendValue(to string, content forayv1.SendContent) string { return to + "=" + enum.Word(content) }

// ageText spells an age as study.ParseDuration reads it.
func ageText(age *durationpb.Duration) string {
	switch d := age.AsDuration(); {
	case d == 0:
		return ""
	case d%day == 0:
		return strings.ReplaceAll(display.Count(int64(d/day), "day"), ",", "")
	default:
		return d.String()
	}
}

func (v *visit) options() options {
	return options{
		Allow: v.form("allow"), Deny: v.form("deny"), MaxAge: v.form("max_age"), Wikipedia: v.form("wikipedia") != "",
		Language: v.form("language"), Deliver: v.r.PostForm["deliver"],
	}
}

func (o options) apply(st *forayv1.Study) (err error) {
	st.Language = o.Language
	st.Deliver = nil
	for _, value := range o.Deliver {
		sends, err := study.ParseSends(value)
		if err != nil {
			return inField("deliver", err)
		}
		st.Deliver = append(st.Deliver, sends...)
	}
	rules := &forayv1.SourceRules{Wikipedia: o.Wikipedia}
	domains := func(text string) []string {
		return strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(text))
	}
	rules.Allow, err = study.Domains(domains(o.Allow))
	if err != nil {
		return inField("allow", err)
	}
	rules.Deny, err = study.Domains(domains(o.Deny))
	if err != nil {
		return inField("deny", err)
	}
	if o.MaxAge != "" {
		age, err := study.ParseDuration(o.MaxAge)
		if err != nil {
			return inField("max_age", fmt.Errorf("%.40q is not an age: write one such as 90 days or 8 weeks", o.MaxAge))
		}
		rules.MaxAge = durationpb.New(age)
	}
	st.Rules = nil
	if proto.Size(rules) > 0 {
		st.Rules = rules
	}
	return nil
}

// languages are those that the form offers. A study file may name any other.
var languages = []choice{
	{Value: "", Label: "English"},
	{Value: "zh", Label: "Chinese"},
	{Value: "nl", Label: "Dutch"},
	{Value: "fr", Label: "French"},
	{Value: "de", Label: "German"},
	{Value: "it", Label: "Italian"},
	{Value: "ja", Label: "Japanese"},
	{Value: "ko", Label: "Korean"},
	{Value: "pl", Label: "Polish"},
	{Value: "pt", Label: "Portuguese"},
	{Value: "es", Label: "Spanish"},
	{Value: "sv", Label: "Swedish"},
}

func languageName(tag string) string {
	if i := slices.IndexFunc(languages, func(o choice) bool { return o.Value == tag }); i >= 0 {
		return languages[i].Label
	}
	return tag
}

// Languages are the choices of the form, with the study's own if it is another.
func (o options) Languages() []choice {
	all := slices.Clone(languages)
	i := slices.IndexFunc(all, func(l choice) bool { return l.Value == o.Language })
	if i < 0 {
		return append(all, choice{Value: o.Language, Label: o.Language, Chosen: true})
	}
	all[i].Chosen = true
	return all
}

// destination is a place to send to, with a box for each thing that it can get.
type destination struct {
	Name    string
	Trusted bool
	// Unknown says that the study names it, and the server no longer has it.
	Unknown bool
	Boxes   []choice
}

// Destinations are those of the server, and any other that the study names.
func (f studyForm) Destinations() (all []destination, err error) {
	res, err := f.ops.ListDestinations(f.ctx, &forayv1.ListDestinationsRequest{})
	for _, d := range res.GetDestinations() {
		all = append(all, destination{Name: d.Name, Trusted: d.Trusted})
	}
	for _, value := range f.Options.Deliver {
		name, _, _ := strings.Cut(value, "=")
		if !slices.ContainsFunc(all, func(d destination) bool { return d.Name == name }) {
			all = append(all, destination{Name: name, Unknown: true})
		}
	}
	for i, d := range all {
		for _, content := range []forayv1.SendContent{
			forayv1.SendContent_SEND_CONTENT_REPORT, forayv1.SendContent_SEND_CONTENT_CHANGES,
			forayv1.SendContent_SEND_CONTENT_DIGEST, forayv1.SendContent_SEND_CONTENT_WAITS,
			forayv1.SendContent_SEND_CONTENT_ALERTS,
		} {
			box := choice{Value: sendValue(d.Name, content), Label: capital(contentWords(content))}
			box.Chosen = slices.Contains(f.Options.Deliver, box.Value)
			// News of a wait would itself wait, where a send needs approval.
			if box.Chosen || d.Trusted || content != forayv1.SendContent_SEND_CONTENT_WAITS {
				all[i].Boxes = append(all[i].Boxes, box)
			}
		}
	}
	return all, err
}
