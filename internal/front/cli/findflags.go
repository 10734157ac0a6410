package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// findFlags describe the subjects to look for.
type findFlags struct {
	what              string
	criteria, exclude []string
	maxSubjects       int32
}

func (f *findFlags) register(set *pflag.FlagSet) {
	set.StringVar(&f.what, "find", "", "first find the vendors of this `kind of product`; needs a model and web search")
	set.StringArrayVar(&f.criteria, "criterion", nil,
		"with --find, a `question` that a vendor's site must answer with yes (repeatable)")
	set.StringArrayVar(&f.exclude, "exclude", nil, "with --find, the `name or site` of a vendor to leave out (repeatable)")
	set.Int32Var(&f.maxSubjects, "max-subjects", 0, "with --find, stop at this `number` of subjects (default 25)")
}

func (f *findFlags) apply(set *pflag.FlagSet, st *forayv1.Study) error {
	if set.Changed("find") {
		st.Find = cmp.Or(st.Find, &forayv1.Find{})
		st.Find.What = f.what
	}
	if !set.Changed("max-subjects") && len(f.criteria)+len(f.exclude) == 0 {
		return nil
	}
	if st.Find == nil {
		return errors.New("--max-subjects, --criterion and --exclude are for finding subjects: add --find")
	}
	if set.Changed("max-subjects") {
		if f.maxSubjects < 1 || f.maxSubjects > study.MaxFound {
			return fmt.Errorf("--max-subjects is %d: use 1 to %d", f.maxSubjects, study.MaxFound)
		}
		st.Find.MaxSubjects = f.maxSubjects
	}
	st.Find.Criteria = append(st.Find.Criteria, f.criteria...)
	st.Find.Exclude = append(st.Find.Exclude, f.exclude...)
	return nil
}
