package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	runsPerPage = 25
	costDays    = 30
	// dearRunsShown is how many runs the cost page names. People, models and kinds are all named.
	dearRunsShown = 10
)

type runsPage struct {
	*visit
	Runs          []*forayv1.Run
	Query, Status string
	Statuses      []string
	// From and To are days in Zone, which is the browser's.
	From, To, Zone string
	// Newest and Older lead to other pages of the same search, if there are any.
	Newest, Older string
}

func (v *visit) runs() error {
	v.Title, v.Tab = "Runs", "runs"
	p := runsPage{
		visit: v, Query: v.query("q"), Status: v.query("status"), From: v.query("from"), To: v.query("to"),
		Zone:     v.query("zone"),
		Statuses: []string{"running", "waiting", "paused", "complete", "partial", "failed", "cancelled"},
	}
	req := &forayv1.ListRunsRequest{
		PageSize: runsPerPage, PageToken: v.query("before"), Query: p.Query,
		Status: forayv1.RunStatus(forayv1.RunStatus_value["RUN_STATUS_"+strings.ToUpper(p.Status)]),
	}
	zone, err := time.LoadLocation(p.Zone)
	if err != nil && p.From+p.To != "" {
		return problem(connect.CodeInvalidArgument, "this server does not know the time zone %.60q", p.Zone)
	}
	if err := service.SetDays(req, p.From, p.To, zone); err != nil {
		return err
	}
	res, err := v.ops.ListRuns(v.ctx, req)
	if err != nil {
		return err
	}
	search := "/runs?" + url.Values{
		"q": {p.Query}, "status": {p.Status}, "from": {p.From}, "to": {p.To}, "zone": {p.Zone},
	}.Encode()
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
	// Rest sums up the runs after those, so that each breakdown adds up to the total.
	Rest *spend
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
		{By: "person", Rows: dearest(u.ByUser)},
		byRun(dearest(u.ByRun)),
		{By: "model", Rows: dearest(u.ByModel)},
		{By: "kind of work", Rows: dearest(u.ByKind)},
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
	return rows
}

func byRun(rows []spend) breakdown {
	if len(rows) <= dearRunsShown {
		return breakdown{By: "run", Rows: rows}
	}
	rest := &spend{Name: display.Count(len(rows)-dearRunsShown, "other run"), Usage: &forayv1.Usage{}}
	for _, row := range rows[dearRunsShown:] {
		budget.Add(rest.Usage, row.Usage)
	}
	return breakdown{By: "run", Rows: rows[:dearRunsShown], Rest: rest}
}
