// Package summarize is the specialist that turns a search's pages into findings.
// A model reads a packet of them and cites its lines; code copies the quotes and
// does the sums, and code and a second call check each part of each answer.
package summarize

import (
	"context"
	"embed"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/packet"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

//go:embed *.md
var prompts embed.FS

const kind = "summarize"

// parallel is how many packets of one task, or batches of one packet, are with the model at once.
const parallel = 4

// New returns the specialist of kind "summarize".
func New() workers.Spec {
	return workers.Spec{
		Kind: kind,
		Description: "Answers one question, or a subject's aspects, from the pages of the search tasks " +
			"that it depends on, and checks each answer against its quote. It fetches nothing itself.",
		Prompts: prompts,
		// The tokens cover 100 aspects with full packets, and a second try and a repair of each call.
		Brakes: &forayv1.Brakes{Tokens: 600_000, Time: durationpb.New(15 * time.Minute)},
		// A full packet and the two prompts, and for each aspect its part of the packet and its claims in the check.
		Appetite: workers.Appetite{
			InputTokens: packetBase/4 + 1200, InputTokensPerAspect: packetPerCell/4 + 250,
			OutputTokens: 50, OutputTokensPerAspect: 100,
			Small: true,
		},
		Run: run,
	}
}

// job is one task's work.
type job struct {
	*workers.Task
	gathered
	library packet.Library
	// short says that the library is read whole.
	short bool

	mu         sync.Mutex
	pagePrints map[*packet.Document]uint64
	pages      map[string][]byte
	leads      []string
}

func run(ctx context.Context, t *workers.Task) (workers.Result, error) {
	j := &job{Task: t, pages: map[string][]byte{}, pagePrints: map[*packet.Document]uint64{}}
	cells, err := j.gather(ctx)
	if err != nil {
		return workers.Result{}, err
	}
	if t.HasModel() {
		if err := j.loadLibrary(ctx, cells); err != nil {
			return workers.Result{}, err
		}
	}
	var open []*cell
	for _, c := range cells {
		switch {
		case !j.readable(c):
			c.findings = []*forayv1.Finding{j.unanswered(c)}
		case !t.HasModel():
			c.findings = []*forayv1.Finding{j.retrieved(c)}
		default:
			c.findings = j.reuse(c)
			if c.findings == nil {
				open = append(open, c)
			}
		}
	}
	// One group's failure does not cancel the others: their answers are paid for, and the retry replays them.
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, cells := range j.groups(open) {
		group.Go(func() error { return j.answerGroup(ctx, cells) })
	}
	if err := group.Wait(); err != nil {
		return workers.Result{}, err
	}
	j.compare(ctx, cells)
	res := workers.Result{Leads: j.leads}
	for _, c := range cells {
		res.Findings = append(res.Findings, c.findings...)
	}
	if limit := j.unaided.GetCap(); limit != "" && slices.ContainsFunc(cells, j.unjudged) {
		return res, &workers.Stop{Reason: limit, Capped: limit != "quota"}
	}
	return res, nil
}

// plain reports whether the task answers a question of a plain goal.
func (j *job) plain() bool { return j.Brief.GetSubject().GetName() == "" }

func (j *job) maxQuotes() int {
	if n := int(j.Brief.GetMaxQuotes()); n > 0 {
		return n
	}
	return 3
}

func (j *job) page(ctx context.Context, name string) ([]byte, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if page, ok := j.pages[name]; ok {
		return page, nil
	}
	page, err := j.Load(ctx, name)
	if err == nil {
		j.pages[name] = page
	}
	return page, err
}
