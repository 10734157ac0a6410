package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/budget"
	"github.com/foray/foray/internal/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// defaultLimits caps every run. All but money grow with the study, so that
// money is what stops a large one.
func defaultLimits(subjects int) *forayv1.Limits {
	n := int64(subjects)
	return &forayv1.Limits{
		CostMicros: new(int64(5_000_000)),
		Tokens:     new(max(2_000_000, 200_000*n)),
		ToolCalls:  new(max(4000, 200*n)),
		Time:       durationpb.New(max(time.Hour, time.Duration(n)*20*time.Second)),
	}
}

// overlay returns base with the fields that are set in top.
func overlay(base, top *forayv1.Limits) *forayv1.Limits {
	limits := proto.CloneOf(base)
	if top.GetTime() != nil {
		limits.Time = nil // Merge would mix the seconds of one with the nanoseconds of the other
	}
	proto.Merge(limits, top)
	for _, limit := range []*int64{limits.CostMicros, limits.Tokens, limits.ToolCalls} {
		*limit = min(*limit, budget.Unlimited/100)
	}
	return limits
}

// limit returns base with the limits that a user asked for, within the ceiling.
func (o *Orchestrator) limit(base, asked *forayv1.Limits) (*forayv1.Limits, error) {
	limits, ceiling := overlay(base, asked), o.cfg.Ceiling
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
		{"cost", limits.CostMicros, asked.CostMicros, ceiling.CostMicros, dollars},
		{"tokens", limits.Tokens, asked.Tokens, ceiling.Tokens, digits},
		{"tool calls", limits.ToolCalls, asked.ToolCalls, ceiling.ToolCalls, digits},
	} {
		if l.ceiling != nil && *l.limit > *l.ceiling {
			if *l.limit = *l.ceiling; l.asked != nil {
				return nil, refuse("the cap on %s is above this deployment's limit of %s (lower it)", l.name, l.spell(*l.ceiling))
			}
		}
	}
	if most := ceiling.Time.AsDuration(); most > 0 && limits.Time.AsDuration() > most {
		if limits.Time = ceiling.Time; asked.Time != nil {
			return nil, refuse("the cap on time is above this deployment's limit of %s (lower it)", most)
		}
	}
	return limits, nil
}

func digits(n int64) string { return strconv.FormatInt(n, 10) }

// models returns the pool's model for a study's choice, or "", and a model of
// unknown price that the study could meet, or "".
func (o *Orchestrator) models(choice string) (main, unpriced string) {
	kinds := o.roster.kinds()
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, m := range kinds[kind].Models {
			chat := m.Alias != "embedding"
			if chat && (m.Alias == cmp.Or(choice, "strong") || m.Name == choice) {
				main = m.Name
			}
			if m.InputPrice == nil && (!chat || choice != forayv1.NoModel) {
				unpriced = m.Name
			}
		}
	}
	return main, unpriced
}

// checkPrices refuses a money cap that could not be kept.
func (o *Orchestrator) checkPrices(choice string, asked ...*forayv1.Limits) error {
	_, unpriced := o.models(choice)
	capped := slices.ContainsFunc(append(asked, o.cfg.Ceiling), func(l *forayv1.Limits) bool { return l != nil && l.CostMicros != nil })
	if unpriced != "" && (capped || o.cfg.DailyCostMicros > 0) {
		return refuse("a money cap needs the price of %s (set --price %[1]s=INPUT,OUTPUT in dollars a million tokens, or cap with --max-tokens)", unpriced)
	}
	return nil
}

// A day's budget is escrowed as a run's is: a run holds all that it may still
// spend, and gives back the rest when it ends.

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func held(key string, micros int64) *forayv1.LogEntry {
	return store.Entry(time.Now(), &forayv1.Event{Event: &forayv1.Event_Held_{Held: &forayv1.Event_Held{RunKey: key, CostMicros: micros}}})
}

// spentOn returns what a run spent on a day, and what on others.
func spentOn(day string, charges []*forayv1.Charge) (that, others int64) {
	for _, c := range charges {
		if c.Day == day {
			that += c.Usage.CostMicros
		} else {
			others += c.Usage.CostMicros
		}
	}
	return that, others
}

// holdDay sets aside today's part of a run's money cap. If the day has less
// left, it lowers the cap and returns what that was. It also returns what to tell the user.
func (o *Orchestrator) holdDay(ctx context.Context, key string, limits *forayv1.Limits, charges []*forayv1.Charge) (asked int64, notices []string, err error) {
	day := dayOf(time.Now())
	today, before := spentOn(day, charges)
	want, daily := max(today, limits.GetCostMicros()-before), o.cfg.DailyCostMicros
	if daily == 0 {
		return 0, nil, o.store.Add(ctx, "day."+day, held(key, want))
	}
	for {
		others, cursor, err := o.heldByOthers(ctx, day, key)
		if err != nil {
			return 0, nil, err
		}
		got := max(today, min(want, daily-others))
		if model, _ := o.models(""); got == today && got < want && model != "" {
			return 0, nil, refuse("today's cap of %s is spent, or held by runs that have not ended (raise --daily-cap, cancel a run, or wait for midnight UTC)", dollars(daily))
		}
		if _, err = o.store.Append(ctx, "day."+day, cursor, held(key, got)); errors.Is(err, store.ErrConflict) {
			continue
		}
		if got < want {
			asked, limits.CostMicros = limits.GetCostMicros(), new(before+got)
			notices = append(notices, fmt.Sprintf("The daily cap leaves this run %s.", dollars(got)))
		}
		for _, percent := range slices.Backward(slices.Sorted(slices.Values(o.cfg.Alerts))) {
			if (others+today)*100 >= daily*int64(percent) {
				return asked, append(notices, fmt.Sprintf("Cost alert: %d%% of today's cap of %s is spent or held.", percent, dollars(daily))), err
			}
		}
		return asked, notices, err
	}
}

func (o *Orchestrator) heldByOthers(ctx context.Context, day, key string) (total int64, cursor store.Cursor, err error) {
	byRun := map[string]int64{}
	cursor, err = store.Events(ctx, o.store, "day."+day, func(_ time.Time, e *forayv1.Event) {
		if h := e.GetHeld(); h.GetRunKey() != key {
			total += h.GetCostMicros() - byRun[h.GetRunKey()]
			byRun[h.GetRunKey()] = h.GetCostMicros()
		}
	})
	return total, cursor, err
}

func (o *Orchestrator) releaseDay(ctx context.Context, run *forayv1.Run) error {
	day := dayOf(time.Now())
	today, _ := spentOn(day, run.Charges)
	return o.store.Add(ctx, "day."+day, held(run.Key, today))
}

func dollars(micros int64) string { return fmt.Sprintf("$%g", float64(micros)/1e6) }
