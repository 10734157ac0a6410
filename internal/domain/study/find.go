package study

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// MaxFound is the highest max_subjects.
	MaxFound = 200

	maxWhatChars = 300
	maxCriteria  = 10
	maxExcluded  = 1_000
)

// tidyFind tidies and checks the description of the subjects to find, if there is one.
func tidyFind(f *forayv1.Find) error {
	if f == nil {
		return nil
	}
	f.What = tidy.Line(f.What)
	f.Criteria = tidy.List(f.Criteria)
	f.Exclude = tidy.List(f.Exclude)
	if f.What == "" {
		return errors.New(`find does not say what to find: describe it, as in "appointment scheduling for clinics"`)
	}
	if f.MaxSubjects < 0 || f.MaxSubjects > MaxFound {
		return fmt.Errorf("find: max_subjects is %d: use 1 to %d", f.MaxSubjects, MaxFound)
	}
	err := cmp.Or(
		checkLength("what", f.What, maxWhatChars),
		checkList("criteria", f.Criteria, maxCriteria),
		checkList("excluded vendors", f.Exclude, maxExcluded),
	)
	if err != nil {
		return fmt.Errorf("find: %w", err)
	}
	return nil
}
