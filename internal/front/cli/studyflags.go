package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/config/subjectlist"
	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// studyFlags are what a user asks.
type studyFlags struct {
	set                                     *pflag.FlagSet
	limits                                  settings.Limits
	file, subjectsFile, language, maxAge    string
	subjects, aspects, sources, allow, deny []string
	watch, us                               string
	wikipedia                               bool
	find                                    findFlags
	reviewFlags
}

func (s *studyFlags) register(f *pflag.FlagSet) {
	s.set = f
	f.StringVarP(&s.file, "file", "f", "", "the study as a YAML `file`; flags override it")
	f.StringArrayVar(&s.subjects, "subject", nil, "a subject, as `NAME[=URL|DIR]` (repeatable)")
	f.StringVar(&s.subjectsFile, "subjects", "", "a `file` of subjects: CSV, TSV, XLSX or one name a line")
	f.StringVar(&s.us, "us", "", "the `name` of the subject that is your own product; adds a page on each rival")
	f.StringArrayVar(&s.aspects, "aspect", nil, "a `question` for every subject (repeatable)")
	f.StringArrayVar(&s.sources, "source", nil,
		"a `URL or folder` to read for every subject, or for a plain goal (repeatable)")
	f.StringVar(&s.language, "language", "", "the report's `language`, such as de or ja")
	f.StringVar(&s.watch, "watch", "",
		"`what` makes a page's edit important to you, such as \"price rises and new plans\"")
	f.StringArrayVar(&s.allow, "allow", nil, "read only this `domain`, besides the sites named (repeatable)")
	f.StringArrayVar(&s.deny, "deny", nil, "never read this `domain` (repeatable)")
	f.StringVar(&s.maxAge, "max-age", "", "leave out pages older than this `age`, such as 90d")
	f.BoolVar(&s.wikipedia, "wikipedia", false, "also search Wikipedia")
	s.limits.Flags(f)
	section(f, "Finding subjects", s.find.register)
	section(f, "Reviews and delivery", s.reviewFlags.register)
}

// build lays the study file, the goal and the flags over base, in that order.
func (s *studyFlags) build(base *forayv1.Study, goal []string) (*forayv1.Study, []string, error) {
	st, notices, err := s.applyTo(base, goal)
	if err != nil {
		return nil, nil, err
	}
	more, err := study.Normalize(st)
	return st, append(notices, more...), err
}

// changes returns what the flags make differ in a fork of a study. Subjects and
// aspects that are given by flag add to the study's.
func (s *studyFlags) changes(old *forayv1.Study) (*forayv1.Study, []string, error) {
	if s.set == nil {
		return &forayv1.Study{}, nil, nil
	}
	base := proto.CloneOf(&forayv1.Study{Rules: old.Rules, Review: old.Review, Find: old.Find})
	if base.Review != nil {
		base.Review.Plan = false
	}
	st, notices, err := s.applyTo(base, nil)
	if err != nil {
		return nil, nil, err
	}
	if len(s.subjects) > 0 || s.subjectsFile != "" {
		st.Subjects = slices.Concat(old.Subjects, st.Subjects)
	}
	if len(s.aspects) > 0 {
		st.Aspects = slices.Concat(old.Aspects, st.Aspects)
	}
	if s.file != "" && proto.Size(st.Rules) == 0 {
		st.Rules = nil
	}
	return st, notices, nil
}

// applyTo lays the file, the goal and the flags over base, and checks nothing.
func (s *studyFlags) applyTo(base *forayv1.Study, goal []string) (st *forayv1.Study, notices []string, err error) {
	st = base
	if s.file != "" {
		st, notices, err = studyfile.Load(s.file)
		if err != nil {
			return nil, nil, err
		}
		// Otherwise a flag such as --expire would replace all of a fork's reviews or rules.
		if proto.Size(st.Review) == 0 {
			st.Review = base.Review
		}
		if proto.Size(st.Rules) == 0 {
			st.Rules = base.Rules
		}
	}
	if len(goal) > 0 {
		st.Goal = strings.Join(goal, " ")
	}
	var subjects []*forayv1.Subject
	if s.subjectsFile != "" {
		var more []string
		subjects, more, err = subjectlist.Load(s.subjectsFile)
		if err != nil {
			return nil, nil, err
		}
		notices = append(notices, more...)
	}
	for _, err := range []error{
		replace(&st.Subjects, subjects, s.subjects, studyfile.ParseSubject),
		replace(&st.Aspects, nil, s.aspects, study.ParseAspect),
		replace(&st.Sources, nil, s.sources, studyfile.ParseSource),
		s.applyRules(st), s.applyReview(st), s.find.apply(s.set, st),
	} {
		if err != nil {
			return nil, nil, err
		}
	}
	return st, notices, nil
}

// replace sets a list of the study to items and the parsed args, if there are any.
func replace[T any](list *[]T, items []T, args []string, parse func(string) (T, error)) error {
	for _, arg := range args {
		item, err := parse(arg)
		if err != nil {
			return err
		}
		items = append(items, item)
	}
	if len(items) > 0 {
		*list = items
	}
	return nil
}

func (s *studyFlags) applyRules(st *forayv1.Study) error {
	if st.Rules == nil {
		st.Rules = &forayv1.SourceRules{}
	}
	if st.Limits == nil {
		st.Limits = &forayv1.Limits{}
	}
	if s.us != "" {
		st.Us = s.us
	}
	if s.language != "" {
		st.Language = s.language
	}
	if s.watch != "" {
		st.Watch = s.watch
	}
	if len(s.allow) > 0 {
		st.Rules.Allow = s.allow
	}
	if len(s.deny) > 0 {
		st.Rules.Deny = s.deny
	}
	if s.set.Changed("wikipedia") {
		st.Rules.Wikipedia = s.wikipedia
	}
	if s.maxAge != "" {
		age, err := study.ParseDuration(s.maxAge)
		if err != nil {
			return fmt.Errorf("--max-age: %w", err)
		}
		st.Rules.MaxAge = durationpb.New(age)
	}
	return s.limits.Apply(st.Limits)
}

// reviewFlags say where a run stops for a person, and what it sends.
type reviewFlags struct {
	plan, noQuestions     bool
	kinds, tools, deliver []string
	expire, onExpiry      string
}

func (r *reviewFlags) register(f *pflag.FlagSet) {
	f.BoolVar(&r.plan, "review-plan", false, "show the plan and its estimate, and wait for approval before any research")
	f.StringSliceVar(&r.kinds, "review-kind", nil, "wait for approval before each task of this `kind` (repeatable)")
	f.StringSliceVar(&r.tools, "review-tool", nil, "wait for approval before each call of this `tool` (repeatable)")
	f.StringVar(&r.expire, "expire", "",
		"the `time` that a wait lasts (default: a day for a question, for ever for a review)")
	f.StringVar(&r.onExpiry, "on-expiry", "", "the `verdict` on a review that expires: reject (the default) or approve")
	f.BoolVar(&r.noQuestions, "no-questions", false, "ask nothing; take the model's best guess")
	f.StringArrayVar(&r.deliver, "deliver", nil,
		"send to a destination of the settings file, as `NAME[=WHAT]`: report, changes, digest, waits or alerts "+
			"(repeatable)")
}

func (s *studyFlags) applyReview(st *forayv1.Study) (err error) {
	r := cmp.Or(st.Review, &forayv1.Review{})
	if s.set.Changed("review-plan") {
		r.Plan = s.plan
	}
	if s.set.Changed("no-questions") {
		r.NoQuestions = s.noQuestions
	}
	r.Kinds = append(r.Kinds, s.kinds...)
	r.Tools = append(r.Tools, s.tools...)
	if s.expire != "" {
		life, err := study.ParseDuration(s.expire)
		if err != nil || life <= 0 {
			return fmt.Errorf("--expire %q is not a length of time such as 2d", s.expire)
		}
		r.Expire = durationpb.New(life)
	}
	if s.onExpiry != "" {
		r.ApproveOnExpiry, err = study.ParseOnExpiry(s.onExpiry)
		if err != nil {
			return fmt.Errorf("--on-expiry: %w", err)
		}
	}
	if proto.Size(r) > 0 {
		st.Review = r
	}
	if len(s.deliver) > 0 {
		st.Deliver = nil
	}
	for _, arg := range s.deliver {
		sends, err := study.ParseSends(arg)
		if err != nil {
			return fmt.Errorf("--deliver: %w", err)
		}
		st.Deliver = append(st.Deliver, sends...)
	}
	return nil
}
