package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	runsPerPage = 25
	costDays    = 30
	// spendersShown is how many rows each breakdown of the cost has.
	spendersShown = 10
)

type runsPage struct {
	*visit
	Runs          []*forayv1.Run
	Query, Status string
	Statuses      []string
	// Newest and Older lead to other pages of the same search, if there are any.
	Newest, Older string
}

func (v *visit) runs() error {
	v.Title, v.Tab = "Runs", "runs"
	p := runsPage{
		visit: v, Query: v.query("q"), Status: v.query("status"),
		Statuses: []string{"running", "waiting", "paused", "complete", "partial", "failed", "cancelled"},
	}
	res, err := v.ops.ListRuns(v.ctx, &forayv1.ListRunsRequest{
		PageSize: runsPerPage, PageToken: v.query("before"), Query: p.Query,
		Status: forayv1.RunStatus(forayv1.RunStatus_value["RUN_STATUS_"+strings.ToUpper(p.Status)]),
	})
	if err != nil {
		return err
	}
	search := "/runs?" + url.Values{"q": {p.Query}, "status": {p.Status}}.Encode()
	p.Runs = res.Runs
	if res.NextPageToken != "" {
		p.Older = search + "&before=" + url.QueryEscape(res.NextPageToken)
	}
	if v.query("before") != "" {
		p.Newest = search
	}
	return v.show("runs.html", p)
}

// kindRow is one kind's workers and backlog.
type kindRow struct {
	*forayv1.Queue
	Workers, Slots int32
	Description    string
}

func (v *visit) fleet() error {
	v.Title, v.Tab = "Fleet", "fleet"
	workers, err := v.ops.ListWorkers(v.ctx, &forayv1.ListWorkersRequest{})
	if err != nil {
		return err
	}
	queues, err := v.ops.ListQueues(v.ctx, &forayv1.ListQueuesRequest{})
	if err != nil {
		return err
	}
	var kinds []kindRow
	for _, q := range queues.Queues {
		row := kindRow{Queue: q}
		for _, w := range workers.Workers {
			if w.Kind == q.Kind {
				row.Workers++
				row.Slots += w.Slots
				row.Description = w.Description
			}
		}
		kinds = append(kinds, row)
	}
	return v.show("fleet.html", struct {
		*visit
		Kinds   []kindRow
		Workers []*forayv1.Announcement
	}{v, kinds, workers.Workers})
}

// spend is what one day, user, model, kind or run used.
type spend struct {
	Name  string
	Usage *forayv1.Usage
}

type breakdown struct {
	By   string
	Rows []spend
}

type costPage struct {
	*visit
	Total *forayv1.Usage
	// Days has every day, the oldest first, and Peak is the dearest one's cost.
	Days       []spend
	Peak       int64
	Breakdowns []breakdown
}

// Newest returns the days on which anything was used, the latest first.
func (p costPage) Newest() []spend {
	days := slices.DeleteFunc(slices.Clone(p.Days), func(d spend) bool { return d.Usage == nil })
	slices.Reverse(days)
	return days
}

func (v *visit) cost() error {
	v.Title, v.Tab = "Cost", "cost"
	u, err := v.ops.GetUsage(v.ctx, &forayv1.GetUsageRequest{Days: costDays})
	if err != nil {
		return err
	}
	p := costPage{visit: v, Total: u.Total, Breakdowns: []breakdown{
		{"run", dearest(u.ByRun)}, {"user", dearest(u.ByUser)}, {"model", dearest(u.ByModel)}, {"kind", dearest(u.ByKind)},
	}}
	for ago := costDays - 1; ago >= 0; ago-- {
		day := time.Now().UTC().AddDate(0, 0, -ago).Format(time.DateOnly)
		p.Days = append(p.Days, spend{day, u.ByDay[day]})
		p.Peak = max(p.Peak, u.ByDay[day].GetCostMicros())
	}
	return v.show("cost.html", p)
}

func dearest(by map[string]*forayv1.Usage) (rows []spend) {
	for _, name := range slices.Sorted(maps.Keys(by)) {
		rows = append(rows, spend{name, by[name]})
	}
	slices.SortStableFunc(rows, func(a, b spend) int { return cmp.Compare(b.Usage.CostMicros, a.Usage.CostMicros) })
	return rows[:min(len(rows), spendersShown)]
}
