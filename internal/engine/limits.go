package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/provider"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// defaultLimits caps every run. All but money grow with the study, so that
// money is what stops a large one.
func defaultLimits(st *forayv1.Study) *forayv1.Limits {
	subjects, _ := plan.Matrix(st)
	n := int64(max(len(subjects), len(st.Tasks), findRows(st)))
	return &forayv1.Limits{
		CostMicros: new(int64(5_000_000)),
		Tokens:     new(max(2_000_000, 200_000*n)),
		ToolCalls:  new(max(4000, 200*n)),
		Time:       durationpb.New(max(time.Hour, time.Duration(n)*20*time.Second)),
	}
}

// overlay returns base with the fields that are set in top.
func overlay(base, top *forayv1.Limits) *forayv1.Limits {
	limits := cmp.Or(proto.CloneOf(base), &forayv1.Limits{})
	budget.Override(limits, top)
	for _, limit := range []*int64{limits.CostMicros, limits.Tokens, limits.ToolCalls} {
		if limit != nil {
			*limit = min(*limit, budget.Unlimited/100)
		}
	}
	return limits
}

// limit returns base with the limits that a user asked for, within the ceiling.
func (o *Orchestrator) limit(base, asked *forayv1.Limits) (*forayv1.Limits, error) {
	limits := overlay(base, asked)
	ceiling := o.cfg.Ceiling
	if ceiling == nil {
		return limits, nil
	}
	if asked == nil {
		asked = &forayv1.Limits{}
	}
	for _, l := range []struct {
		name                  string
		limit, asked, ceiling *int64
		spell                 func(int64) string
	}{
		{"cost", limits.CostMicros, asked.CostMicros, ceiling.CostMicros, budget.Dollars},
		{"tokens", limits.Tokens, asked.Tokens, ceiling.Tokens, digits},
		{"tool calls", limits.ToolCalls, asked.ToolCalls, ceiling.ToolCalls, digits},
	} {
		if l.ceiling == nil || *l.limit <= *l.ceiling {
			continue
		}
		if l.asked != nil {
			return nil, aboveCeiling(l.name, l.spell(*l.ceiling))
		}
		*l.limit = *l.ceiling
	}
	if most := ceiling.Time.AsDuration(); most > 0 && limits.Time.AsDuration() > most {
		if asked.Time != nil {
			return nil, aboveCeiling("time", most.String())
		}
		limits.Time = ceiling.Time
	}
	return limits, nil
}

func aboveCeiling(name, ceiling string) error {
	return refuse("the cap on %s is above this deployment's limit of %s (lower it)", name, ceiling)
}

func digits(n int64) string { return strconv.FormatInt(n, 10) }

// models returns the pool's model for a study's choice, or "", and a model of
// unknown price that the study could meet, or "".
func (o *Orchestrator) models(choice string) (main, unpriced string) {
	kinds := o.roster.kinds()
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		picked := false
		for _, m := range kinds[kind].Models {
			chat := m.Alias != "embedding" && m.Alias != "search"
			if chat && !picked && provider.Picks(cmp.Or(choice, "strong"), m.Alias, m.Name) {
				main = m.Name
				picked = true
			}
			if m.InputPrice == nil && (!chat || choice != forayv1.NoModel) {
				unpriced = m.Name
			}
		}
	}
	return main, unpriced
}

// modelChoices returns what the short names of the pool's workers stand for.
func (o *Orchestrator) modelChoices() (choices []*forayv1.ModelChoice) {
	kinds := o.roster.kinds()
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		choices = provider.Merge(choices, kinds[kind].ModelChoices)
	}
	return choices
}

// checkPrices refuses a money cap that could not be kept.
func (o *Orchestrator) checkPrices(choice string, asked ...*forayv1.Limits) error {
	_, unpriced := o.models(choice)
	capsMoney := func(l *forayv1.Limits) bool { return l != nil && l.CostMicros != nil }
	capped := slices.ContainsFunc(asked, capsMoney) || capsMoney(o.cfg.Ceiling)
	if unpriced != "" && (capped || o.cfg.DailyCostMicros > 0) {
		return refuse("a money cap needs the price of %s "+
			"(set --price %[1]s=INPUT,OUTPUT in dollars a million tokens, or cap with --max-tokens)", unpriced)
	}
	return nil
}
