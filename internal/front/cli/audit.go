package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"
	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// auditFilter picks records. A zero field picks all.
type auditFilter struct {
	from, until time.Time
	who         string
	noCalls     bool
}

func (f auditFilter) drops(r *forayv1.AuditRecord) bool {
	at := r.Time.AsTime()
	isCall := r.Usage != nil || r.Action == "allowed"
	byWho := r.User == f.who || r.Owner == f.who || strings.HasPrefix(r.User, f.who+":")
	return at.Before(f.from) || f.after(at) || f.noCalls && isCall || f.who != "" && !byWho
}

func (f auditFilter) after(at time.Time) bool { return !f.until.IsZero() && !at.Before(f.until) }

func auditCommand(inv *invocation) *cobra.Command {
	var filter auditFilter
	var from, until string
	var asJSON, access bool
	cmd := &cobra.Command{
		Use: "audit [RUN...]", Short: "Show who started, approved or changed runs, and every call with its cost",
		Long: "Show who started, approved or changed each run, the tools that it was allowed, and every call\n" +
			"with its cost. Without RUN it covers all runs, the oldest first.",
		Example: `  foray audit last
  foray audit --who ann --from 7d
  foray audit --from 2026-01-01 --until 2026-02-01 --json > january.jsonl`,
	}
	f := cmd.Flags()
	f.StringVar(&from, "from", "", "only from this `time` on: a date, an RFC 3339 time, or an age such as 7d")
	f.StringVar(&until, "until", "", "only before this `time`")
	f.StringVar(&filter.who, "who", "", "only what this `user` did; also \"schedule\" or \"webhook\"")
	f.BoolVar(&filter.noCalls, "no-calls", false, "leave out the calls and the allowed tools")
	f.BoolVar(&access, "access", false, "in place of runs, show sign-ins, roles, and requests by Slack and e-mail")
	f.StringVar(&inv.settings.Fleet.Pool, "pool", "default", "`name` of the pool, for --access")
	f.BoolVar(&asJSON, "json", false, "print JSON, one record a line")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if inv.settings.Typed("user") {
			return badf("--user picks no records (use --who %s)", inv.settings.User)
		}
		if err := checkPool(inv.settings.Fleet.Pool); err != nil {
			return err
		}
		return bad(cmp.Or(parseMoment(&filter.from, "--from", from), parseMoment(&filter.until, "--until", until)))
	}
	return inv.reading(cmd, math.MaxInt, func(ctx context.Context, d door, ids []string) error {
		if access && len(ids) > 0 {
			return badf("--access covers the whole pool, and takes no run")
		}
		if access {
			return printAccessAudit(ctx, inv.console, d, filter, asJSON)
		}
		return printAudit(ctx, inv.console, d, ids, filter, asJSON)
	})
}

func printAccessAudit(ctx context.Context, c *console, d door, filter auditFilter, asJSON bool) error {
	var records []*forayv1.AuditRecord
	for piece, err := range service.Stream(ctx, d.GetAccessAudit, &forayv1.GetAccessAuditRequest{}) {
		if err != nil {
			return err
		}
		records = append(records, slices.DeleteFunc(piece.Records, filter.drops)...)
	}
	switch {
	case len(records) == 0:
		c.say("There is no such record.")
	case asJSON:
		return writeAuditLines(c.out, records)
	default:
		printAuditTable(c, records, &forayv1.Usage{})
	}
	return nil
}

// printAudit prints the records of the runs named, or else of all.
func printAudit(ctx context.Context, c *console, d door, named []string, filter auditFilter, asJSON bool) error {
	ids, err := auditedRuns(ctx, d, named, filter)
	if err != nil {
		return err
	}
	shown := 0
	total := &forayv1.Usage{}
	for _, id := range ids {
		records, err := auditOf(ctx, d, id)
		hasJustExpired := len(named) == 0 && connect.CodeOf(err) == connect.CodeNotFound
		if err != nil && !hasJustExpired {
			return err
		}
		records = slices.DeleteFunc(records, filter.drops)
		shown += len(records)
		if asJSON {
			if err := writeAuditLines(c.out, records); err != nil {
				return err
			}
		} else if len(records) > 0 {
			printAuditTable(c, records, total)
		}
	}
	if shown == 0 {
		c.say("There is no such record.")
	} else if !asJSON {
		c.printLine(display.Join(", ", display.Count(shown, "record"), calls(total)))
	}
	return nil
}

func auditOf(ctx context.Context, d door, id string) (records []*forayv1.AuditRecord, _ error) {
	for piece, err := range service.Stream(ctx, d.GetAudit, &forayv1.GetAuditRequest{RunId: id}) {
		if err != nil {
			return nil, err
		}
		records = append(records, piece.Records...)
	}
	return records, nil
}

var momentLayouts = []string{
	time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04",
}

// parseMoment reads a date or a time, which is local unless it has a zone, or an age.
func parseMoment(into *time.Time, flag, text string) error {
	if text == "" {
		return nil
	}
	for _, layout := range momentLayouts {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			*into = t
			return nil
		}
	}
	age, err := study.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("%s %.80q is not a date such as 2026-01-31, a time such as 2026-01-31T09:00:00Z, "+
			"or an age such as 7d", flag, text)
	}
	*into = time.Now().Add(-age)
	return nil
}

// auditedRuns returns the runs named, each once, or else all that may have records, the oldest first.
func auditedRuns(ctx context.Context, d door, named []string, filter auditFilter) (ids []string, err error) {
	for _, id := range named {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if len(named) > 0 {
		return ids, nil
	}
	for run, err := range service.Runs(ctx, d, 0) {
		if err != nil {
			return nil, err
		}
		// A run that ended before --from may have been pinned since.
		if !filter.after(run.CreatedAt.AsTime()) {
			ids = append(ids, run.Id)
		}
	}
	slices.Reverse(ids)
	return ids, nil
}

func calls(u *forayv1.Usage) string {
	if u.ModelCalls+u.ToolCalls == 0 {
		return ""
	}
	return display.Join(", ", display.Count(u.ModelCalls, "model call"), display.Count(u.ToolCalls, "tool call"), cost(u))
}

// printAuditTable prints one run's records, and adds their usage to total.
func printAuditTable(c *console, records []*forayv1.AuditRecord, total *forayv1.Usage) {
	rows := [][]string{{"TIME", "RUN", "WHO", "ACTION", "TASK", "COST", "DETAIL"}}
	for _, r := range records {
		money := "-"
		if r.Usage != nil {
			budget.Add(total, r.Usage)
			money = cost(r.Usage)
		}
		rows = append(rows, []string{
			r.Time.AsTime().Local().Format(time.DateTime), cmp.Or(r.RunId, "-"), cmp.Or(r.User, "-"),
			strings.ReplaceAll(r.Action, "_", " "), cmp.Or(r.TaskId, "-"), money, cmp.Or(auditDetail(r), "-"),
		})
	}
	c.table(rows)
	c.printLine("")
}

func auditDetail(r *forayv1.AuditRecord) string {
	short := func(text string) string { return cut.Ellipsis(text, 100) }
	parts := []string{r.WaitId, strings.Join(r.Tools, ", "), display.Join(" ", r.Name, short(r.Arguments))}
	if r.Owner != "" {
		parts = append(parts, "for "+r.Owner)
	}
	if r.Via != "" {
		parts = append(parts, "by "+r.Via)
	}
	if n := tokens(r.Usage); n != 0 {
		parts = append(parts, display.Count(n, "token"))
	}
	if r.Status == "unknown" {
		parts = append(parts, "no outcome, so charged all that it reserved")
	} else if r.Status != "ok" {
		parts = append(parts, r.Status)
	}
	parts = append(parts, short(r.Detail))
	if l := r.Limits; l != nil {
		parts = append(parts, "caps "+display.Join(", ",
			display.USD(l.GetCostMicros()), display.Count(l.GetTokens(), "token"),
			display.Count(l.GetToolCalls(), "tool call"), display.ShortDuration(l.Time.AsDuration())))
	}
	return display.Join("; ", parts...)
}

// auditJSON is a record in the public format of docs/operator/audit.md.
type auditJSON struct {
	Format    int               `json:"format"`
	Time      time.Time         `json:"time"`
	RunID     string            `json:"run_id"`
	Action    string            `json:"action"`
	User      string            `json:"user"`
	Owner     string            `json:"owner,omitempty"`
	Via       string            `json:"via,omitempty"`
	WaitID    string            `json:"wait_id,omitempty"`
	TaskID    string            `json:"task_id,omitempty"`
	Attempt   int32             `json:"attempt,omitempty"`
	Step      int32             `json:"step,omitempty"`
	Name      string            `json:"name,omitempty"`
	Arguments json.RawMessage   `json:"arguments,omitempty"`
	Tools     []string          `json:"tools,omitempty"`
	Status    string            `json:"status,omitempty"`
	Detail    string            `json:"detail,omitempty"`
	Usage     *render.JSONUsage `json:"usage,omitempty"`
	Limits    map[string]any    `json:"limits,omitempty"`
}

func writeAuditLines(out io.Writer, records []*forayv1.AuditRecord) error {
	w := bufio.NewWriter(out)
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, r := range records {
		line := auditJSON{
			Format: forayv1.Format, Time: r.Time.AsTime(), RunID: r.RunId, Action: r.Action,
			User: r.User, Owner: r.Owner, Via: r.Via, WaitID: r.WaitId, TaskID: r.TaskId, Attempt: r.Attempt, Step: r.Step,
			Name: r.Name, Arguments: []byte(r.Arguments), Tools: r.Tools, Status: r.Status, Detail: r.Detail,
		}
		if r.Arguments != "" && !json.Valid(line.Arguments) { // a model may write anything
			line.Arguments, _ = json.Marshal(r.Arguments)
		}
		if r.Usage != nil {
			line.Usage = new(render.UsageJSON(r.Usage))
		}
		if l := r.Limits; l != nil {
			line.Limits = map[string]any{
				"cost_usd": float64(l.GetCostMicros()) / 1e6, "tokens": l.GetTokens(),
				"tool_calls": l.GetToolCalls(), "time": l.Time.AsDuration().String(),
			}
		}
		if err := enc.Encode(line); err != nil {
			return err
		}
	}
	return w.Flush()
}
