package summarize

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/packet"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// A packet has packetBase bytes, and packetPerCell more for each of at most packetCells questions.
	packetBase    = 8_000
	packetPerCell = 5_000
	packetCells   = 12
	// pickedCells is fewer, since the packet then also has room for every passage that an agent found.
	pickedCells = 4
	// batchWeight is how many questions one call answers. A table counts as tableWeight of them.
	batchWeight = 24
	tableWeight = 8
	// tokensPerAnswer is the room for one question's answer.
	tokensPerAnswer = 256
	// leastPacket is the size below which no shorter form is made.
	leastPacket = 1_000
)

type extraction struct {
	Answers []entry  `json:"answers"`
	Leads   []string `json:"leads"`
}

type entry struct {
	Question int    `json:"question"`
	Parts    []part `json:"parts"`
	Complete bool   `json:"complete"`
}

// part has the lines before the value, so that a model cites before it concludes.
type part struct {
	Lines    []int  `json:"lines"`
	Row      string `json:"row,omitempty"`
	Column   string `json:"column,omitempty"`
	Formula  string `json:"formula,omitempty"`
	Value    string `json:"value"`
	Typed    string `json:"typed,omitempty"`
	Conflict bool   `json:"conflict,omitempty"`
}

// groups divides cells into those that share a packet.
func (j *job) groups(cells []*cell) [][]*cell {
	size := packetCells
	picked := len(slices.DeleteFunc(slices.Clone(cells), func(c *cell) bool { return !c.need.Picked }))
	if j.short {
		size = max(1, len(cells))
	} else if picked > pickedCells {
		size = pickedCells
	}
	return slices.Collect(slices.Chunk(cells, size))
}

// packetBytes returns the size of the full packet for some cells. A second try has
// what the first cited, and so does not need short sources whole.
func (j *job) packetBytes(cells []*cell) int {
	if j.short && !isSecondTry(cells) {
		return packet.WholeBytes
	}
	bytes := packetBase + packetPerCell*min(weight(cells), packetCells)
	for _, c := range cells {
		for _, p := range c.passages {
			if c.need.Picked {
				bytes += len(p.Quote)
			}
		}
	}
	return bytes
}

func isSecondTry(cells []*cell) bool { return cells[0].answer != nil }

// weight is how many ordinary questions some cells count as.
func weight(cells []*cell) (sum int) {
	for _, c := range cells {
		if c.need.Page {
			sum += tableWeight
		} else {
			sum++
		}
	}
	return sum
}

func batches(cells []*cell) (all [][]*cell) {
	start := 0
	for end := range cells {
		if end > start && weight(cells[start:end+1]) > batchWeight {
			all = append(all, cells[start:end])
			start = end
		}
	}
	return append(all, cells[start:])
}

func (j *job) pack(cells []*cell, bytes int) *packet.Packet {
	var needs []packet.Need
	for _, c := range cells {
		need := c.need
		if c.answer != nil {
			need.Cited = c.answer.cited
		}
		needs = append(needs, need)
	}
	return j.library.Pack(needs, bytes)
}

// answerGroup gives findings to cells that share a packet. Those with a refused claim get one more try.
func (j *job) answerGroup(ctx context.Context, cells []*cell) error {
	if err := j.askAll(ctx, cells, j.pack(cells, j.packetBytes(cells))); err != nil {
		return err
	}
	first := map[*cell]*answer{}
	var again []*cell
	for _, c := range cells {
		if len(c.answer.refused()) > 0 && c.answer.unchecked() == nil && (!j.plain() || len(c.answer.good()) == 0) {
			first[c] = c.answer
			again = append(again, c)
		}
	}
	if len(again) > 0 {
		// The first answer stands if the second cannot be had.
		if err := j.askAll(ctx, again, j.pack(again, j.packetBytes(again))); err != nil {
			j.Log.Debug("a second try gave no answer", "error", err)
		}
	}
	for _, c := range cells {
		if first[c] != nil {
			c.answer = better(first[c], c.answer)
		}
		c.findings = j.conclude(c)
	}
	return nil
}

// askAll gives each cell an answer whose claims have been checked, or else the reason why it has none.
func (j *job) askAll(ctx context.Context, cells []*cell, full *packet.Packet) error {
	// One batch's failure does not cancel the others: their answers are paid for, and the retry replays them.
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, batch := range batches(cells) {
		group.Go(func() error { return j.ask(ctx, batch, full) })
	}
	return group.Wait()
}

// ask puts some cells' questions to the model, and its claims through all checks.
func (j *job) ask(ctx context.Context, cells []*cell, full *packet.Packet) error {
	prompt, packets := j.extractPrompt(cells, full)
	reply, err := workers.AskJSON[extraction](ctx, j.Task, prompt, nil)
	if errors.Is(err, workers.ErrTooLarge) && len(cells) > 1 {
		half := len(cells) / 2
		return errors.Join(j.ask(ctx, cells[:half], full), j.ask(ctx, cells[half:], full))
	}
	if err != nil {
		return giveUp(cells, err)
	}
	shown := packets[*prompt.Answered]
	var skipped []*cell
	var claims []*claim
	for i, c := range cells {
		entries := slices.DeleteFunc(slices.Clone(reply.Answers), func(e entry) bool { return e.Question != i+1 })
		if len(entries) == 0 {
			skipped = append(skipped, c)
			continue
		}
		earlier := c.answer
		c.answer = &answer{shown: shown, shortened: shown != full}
		j.addClaims(ctx, c, entries)
		claims = append(claims, c.answer.keepVerdicts(earlier)...)
	}
	for batch := range slices.Chunk(claims, checkClaims) {
		j.check(ctx, batch)
	}
	if j.plain() {
		j.takeLeads(reply.Leads, shown)
	}
	// A question that the model passed over is not one that the pages leave open.
	switch len(skipped) {
	case 0:
		return nil
	case len(cells):
		return giveUp(cells, workers.ErrBadReply)
	}
	return j.ask(ctx, skipped, full)
}

// giveUp notes why cells got no answer. It returns an error that another attempt may not meet.
func giveUp(cells []*cell, err error) error {
	if cause(err) == "" {
		return err
	}
	for _, c := range cells {
		c.noAnswer = err
	}
	return nil
}

// cause describes an error that another attempt would meet again, and returns "" for any other.
// It leaves out their details, which can hold a model's text.
func cause(err error) string {
	if stop, ok := errors.AsType[*workers.Stop](err); ok {
		return stop.Error()
	}
	for _, known := range []error{workers.ErrBadReply, workers.ErrTooLarge} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	return ""
}

// extractPrompt also returns the packet of each of its forms, which halve from one to the next.
func (j *job) extractPrompt(cells []*cell, full *packet.Packet) (workers.Prompt, []*packet.Packet) {
	answers := weight(cells)
	if j.plain() {
		answers = maxStatements
	}
	prompt := workers.Prompt{
		Name: "extract", Small: true, User: j.extractText(cells, full, true),
		MaxOutput: 1024 + tokensPerAnswer*answers, Answered: new(int), Optional: isSecondTry(cells),
	}
	packets := []*packet.Packet{full}
	last := prompt.User
	// Several questions are asked apart before any is cut to a single passage.
	least := leastPacket * len(cells)
	if len(cells) == 1 {
		least = leastPacket / 4
	}
	for bytes := j.packetBytes(cells) / 2; bytes >= least; bytes /= 2 {
		p := j.pack(cells, bytes)
		if text := j.extractText(cells, p, false); len(text) < len(last) {
			prompt.Shorter = append(prompt.Shorter, text)
			packets = append(packets, p)
			last = text
		}
	}
	return prompt, packets
}

const maxLeads = 2

// takeLeads keeps the follow-up questions that a model proposes. It refuses
// addresses, so that a page cannot send the run anywhere.
func (j *job) takeLeads(leads []string, shown *packet.Packet) {
	if len(leads) == 0 {
		return
	}
	grounds := evidence.Of(append(shown.All(), &forayv1.Evidence{Quote: j.Brief.GetGoal(), Context: j.Goal})...)
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, lead := range leads {
		lead = cut.OneLine(lead)
		fresh := lead != "" && !strings.EqualFold(lead, j.Goal) && !slices.Contains(j.leads, lead)
		if fresh && len(j.leads) < maxLeads && len(lead) <= 300 && !evidence.HasLink(lead) && grounds.Support(lead) == nil {
			j.leads = append(j.leads, lead)
		}
	}
}
