package web

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/config/questionset"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// aspectRow is a question as the form spells it.
type aspectRow struct {
	Question, Detail, Words string
	Type                    forayv1.AspectType
}

func rowOf(a *forayv1.Aspect) aspectRow {
	return aspectRow{
		Question: a.Question, Type: cmp.Or(a.Type, value.Infer(a).Enum), Words: strings.Join(a.Words, "; "),
		Detail: cmp.Or(a.Unit, strings.Join(a.Choices, "; "), columnsText(a.Columns)),
	}
}

// items splits a field at its semicolons or, if it has none, at its commas. It may be written
// as a study file would have it, in brackets and with quotes.
func items(field string) (list []string) {
	field = strings.TrimSpace(field)
	if inner, ok := strings.CutPrefix(field, "["); ok && strings.Index(inner, "]") == len(inner)-1 && inner != "" {
		field = strings.TrimSuffix(inner, "]")
		if !strings.Contains(field, ";") && yaml.Unmarshal([]byte("["+field+"]"), &list) == nil {
			return list
		}
		list = nil
	}
	separator := ","
	if strings.Contains(field, ";") {
		separator = ";"
	}
	for item := range strings.SplitSeq(field, separator) {
		if tidy(item) != "" {
			list = append(list, tidy(item))
		}
	}
	return list
}

// aspect reads the row. A field that still spells what an aspect of base has takes that as it is,
// since a word or a choice may itself hold a comma or a semicolon.
func (row aspectRow) aspect(base *forayv1.Study) *forayv1.Aspect {
	a := &forayv1.Aspect{Question: row.Question, Type: row.Type, Words: items(row.Words)}
	switch t := value.TypeOf(a); {
	case t.HasColumns:
		a.Columns = readColumns(row.Detail, base)
	case t.HasUnit:
		a.Unit = row.Detail
	case t.HasChoices:
		a.Choices = items(row.Detail)
	}
	for _, old := range base.Aspects {
		spelt := rowOf(old)
		if spelt.Words == row.Words {
			a.Words = old.Words
		}
		if spelt.Type == row.Type && spelt.Detail == row.Detail {
			a.Unit = old.Unit
			a.Choices = old.Choices
			a.Columns = old.Columns
		}
	}
	return a
}

// readAspects returns the questions of the rows and of the ticked sets, and the first fault in a row.
func (f *studyForm) readAspects() (aspects []*forayv1.Aspect, fault error) {
	types, details := f.r.PostForm["type"], f.r.PostForm["detail"]
	f.Aspects = nil
	for i, question := range f.r.PostForm["question"] {
		row := aspectRow{Question: tidy(question)}
		if i < len(types) && i < len(details) {
			number, _ := strconv.Atoi(types[i]) // zero is text
			row.Type = forayv1.AspectType(number)
			row.Detail = tidy(details[i])
		}
		if words := f.r.PostForm["words"]; i < len(words) {
			row.Words = tidy(words[i])
		}
		if row.Question == "" {
			continue
		}
		f.Aspects = append(f.Aspects, row)
		aspects = append(aspects, row.aspect(f.Base))
	}
	for i, a := range aspects {
		if err := study.TidyAspect(proto.CloneOf(a)); err != nil {
			fault = invalid(fieldError{field: "detail", row: i, cause: cmp.Or(errors.Unwrap(err), err)})
			break
		}
	}
	aspects, err := f.addSets(aspects)
	return aspects, cmp.Or(fault, inField("question", err))
}

// addSets adds those questions of the ticked sets that are not among aspects, and gives each a row.
func (f *studyForm) addSets(aspects []*forayv1.Aspect) ([]*forayv1.Aspect, error) {
	sets, err := questionset.Named(f.r.PostForm["set"])
	for _, set := range sets {
		for _, a := range set.Aspects {
			same := func(b *forayv1.Aspect) bool { return strings.EqualFold(a.Question, b.Question) }
			if !slices.ContainsFunc(aspects, same) {
				aspects = append(aspects, a)
				f.Aspects = append(f.Aspects, rowOf(a))
			}
		}
	}
	return aspects, err
}
