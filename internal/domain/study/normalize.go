// Package study tidies and checks what a user asks for. It touches no file.
package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The limits that docs/analyst/study.md states. Those of plain fields, such as the goal, are in studyfield.All.
const (
	MaxSubjects      = 10_000
	maxAspects       = 100
	maxCells         = 100_000
	MaxRows          = 100_000 // before duplicates are merged
	maxSources       = 1_000
	maxDomains       = 1_000
	maxAliases       = 50
	maxChoices       = 50
	maxBriefChars    = 10_000
	maxQuestionChars = 1_000
	maxNameChars     = 200
	maxNotesChars    = 2_000
	maxURLBytes      = 2_048
	maxPathBytes     = 4_096
	maxCostMicros    = 1_000_000_000 * 1_000_000
	MaxCount         = 1_000_000_000_000_000
	maxMergeNotices  = 10
)

// Normalize tidies and checks a study in place, and returns a notice for each
// duplicate that it merged. It touches no file, and a second call changes
// nothing. A study needs no source, since web search may find one.
func Normalize(s *forayv1.Study) ([]string, error) {
	if tidy.Line(s.GetGoal()) == "" && len(s.GetAspects())+len(s.GetTasks()) == 0 && s.GetFind() == nil {
		return nil, errors.New("the study has no goal and no aspect: give a goal, or a question with --aspect")
	}
	notices, err := Tidy(s)
	if err != nil {
		return nil, err
	}
	return notices, tidyUs(s)
}

// tidyUs spells the user's own product as its subject is spelt. Subjects that come from the goal are not yet known.
func tidyUs(s *forayv1.Study) error {
	// A vendor that is found could be a namesake of the user's.
	if s.Us == "" || len(s.Subjects) == 0 && s.Find == nil {
		return nil
	}
	isUs := func(name string) bool { return subject.Fold(name) == subject.Fold(s.Us) }
	at := slices.IndexFunc(s.Subjects, func(row *forayv1.Subject) bool { return isUs(row.Name) })
	if at < 0 {
		at = slices.IndexFunc(s.Subjects, func(row *forayv1.Subject) bool { return slices.ContainsFunc(row.Aliases, isUs) })
	}
	if at < 0 {
		return fmt.Errorf("us is %s, which is not one of the subjects: add it to them, with its site or folder",
			tidy.Quote(s.Us))
	}
	s.Us = s.Subjects[at].Name
	return nil
}

// Tidy is Normalize for a study that flags may still complete.
func Tidy(s *forayv1.Study) ([]string, error) {
	if err := tidyPlainFields(s); err != nil {
		return nil, err
	}
	if !strings.HasSuffix(tidy.Line(s.Goal), tidy.Line(s.AddedToGoal)) { // the goal has been rewritten since
		s.AddedToGoal = ""
	}
	notices, err := tidyMatrix(s)
	if err != nil {
		return nil, err
	}
	s.Sources, err = tidySources(s.Sources)
	if err != nil {
		return nil, err
	}
	s.Deliver, err = tidySends(s.Deliver)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(tidySettings(s), tidyReview(s.Review), tidyTasks(s), tidyFind(s.Find)); err != nil {
		return nil, err
	}
	return notices, nil
}

// tidyPlainFields holds each field that has a Max to it.
func tidyPlainFields(s *forayv1.Study) error {
	message := s.ProtoReflect()
	for _, f := range studyfield.All {
		if f.Max == 0 {
			continue
		}
		switch value := message.Get(f.Descriptor()).Interface().(type) {
		case string:
			text := tidy.Paragraph(value)
			message.Set(f.Descriptor(), protoreflect.ValueOfString(text))
			if err := checkLength("the "+string(f.Name), text, int(f.Max)); err != nil {
				return err
			}
		case int32:
			if value < 0 || value > f.Max {
				return fmt.Errorf("%s is %d: use 1 to %d", f.Name, value, f.Max)
			}
		}
	}
	return nil
}

// tidyMatrix merges duplicate subjects and aspects, with a notice for each.
func tidyMatrix(s *forayv1.Study) ([]string, error) {
	var subjects SubjectSet
	for _, row := range s.Subjects {
		if err := subjects.Add(row, ""); err != nil {
			return nil, err
		}
	}
	aspects, aspectNotices, err := mergeAspects(s.Aspects)
	if err != nil {
		return nil, err
	}
	s.Subjects = subjects.List
	s.Aspects = aspects
	if cells := len(s.Subjects) * len(s.Aspects); cells > maxCells {
		return nil, fmt.Errorf("%d subjects by %d aspects make %d cells, and the most is %d: split the study",
			len(s.Subjects), len(s.Aspects), cells, maxCells)
	}
	return append(subjects.Notices(), aspectNotices...), nil
}

func tidySources(sources []string) ([]string, error) {
	if len(sources) > maxSources {
		return nil, fmt.Errorf("there are %d sources: keep at most %d", len(sources), maxSources)
	}
	var out []string
	for _, source := range sources {
		source, err := tidySource(strings.TrimSpace(source))
		if err != nil {
			return nil, fmt.Errorf("sources: %w", err)
		}
		if !slices.Contains(out, source) {
			out = append(out, source)
		}
	}
	return out, nil
}

func tidySource(source string) (string, error) {
	if HasScheme(source) || IsAddress(source) {
		return SiteURL(source)
	}
	return AbsoluteFolder(source)
}

// checkList bounds the length of a list of names, and of each name.
func checkList(what string, items []string, limit int) error {
	if len(items) > limit {
		return fmt.Errorf("there are %d %s: keep at most %d", len(items), what, limit)
	}
	for _, item := range items {
		if err := checkLength("among the "+what+",", item, maxNameChars); err != nil {
			return err
		}
	}
	return nil
}

func checkLength(what, s string, limit int) error {
	if n := utf8.RuneCountInString(s); n > limit {
		return fmt.Errorf("%s %s has %d characters: shorten it to %d", what, tidy.Quote(s), n, limit)
	}
	return nil
}
