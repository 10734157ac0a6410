package web

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	eventStream = "text/event-stream"
	// pace is the least time between two updates. What happens in it is sent together.
	pace = 300 * time.Millisecond
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 15 * time.Second
)

// place is how much of a run a page has seen. It comes from the run's log, so
// a stream goes on from it at any replica and after a restart.
type place struct {
	// cursor counts the tasks that have ended.
	cursor int32
	// shape stands for the subjects and aspects, and stage for the status.
	shape, stage uint32
}

func placeOf(run *forayv1.Run, cursor int32) place {
	shape, stage := fnv.New32a(), fnv.New32a()
	for _, s := range run.Study.Subjects {
		_, _ = io.WriteString(shape, s.Name+"\n")
	}
	for _, a := range run.Study.Aspects {
		_, _ = io.WriteString(shape, "\t"+a.Question)
	}
	_, _ = fmt.Fprint(stage, run.Status, run.Research, run.FinishedAt.AsTime())
	return place{cursor, shape.Sum32(), stage.Sum32()}
}

func (p place) String() string { return fmt.Sprintf("%d-%d-%d", p.cursor, p.shape, p.stage) }

// update is one event of a run's stream.
type update struct {
	// Parts are elements that replace those of the same ids, and Rows rows of the matrix.
	Parts string `json:"parts,omitempty"`
	Rows  string `json:"rows,omitempty"`
	// Reload says that the page must be loaded again, and End that nothing will follow.
	Reload bool `json:"reload,omitempty"`
	End    bool `json:"end,omitempty"`
}

func (v *visit) send(id string, u update) error {
	v.w.Header().Set("Content-Type", eventStream)
	v.w.Header().Set("X-Accel-Buffering", "no")
	_, _ = fmt.Fprintf(v.w, "id: %s\ndata: ", id)
	data := json.NewEncoder(v.w)
	data.SetEscapeHTML(false)
	_ = data.Encode(u) // a failed write fails the flush
	_, _ = io.WriteString(v.w, "\n")
	return http.NewResponseController(v.w).Flush()
}

// stream keeps one page of a run up to date.
type stream struct {
	*visit
	at   place
	sent time.Time
	// parts holds what was last sent of each part, and waits the ids in the part "waits".
	parts map[string]string
	waits []string
}

func (v *visit) events() error {
	s := &stream{visit: v, parts: map[string]string{}}
	// Anything but a place has another shape, which makes the page load again.
	_, _ = fmt.Sscanf(v.query("from"), "%d-%d-%d", &s.at.cursor, &s.at.shape, &s.at.stage)
	err := s.watch()
	if s.sent.IsZero() {
		return err
	}
	return nil // the page's script connects again
}

func (s *stream) watch() error {
	req := &forayv1.WatchRunRequest{RunId: s.r.PathValue("run"), Cursor: s.at.cursor}
	for seen, err := range service.Stream(s.ctx, s.ops.WatchRun, req) {
		if err != nil {
			return err
		}
		if err := s.see(seen); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) see(seen *forayv1.WatchRunResponse) error {
	u, err := s.next(seen)
	if err != nil || u == (update{}) && time.Since(s.sent) < heartbeat {
		return err
	}
	err = s.send(s.at.String(), u)
	s.sent = time.Now()
	if err != nil || u.End {
		return err
	}
	if u.Reload {
		return io.EOF
	}
	select {
	case <-time.After(pace):
	case <-s.ctx.Done():
	}
	return nil
}

// next returns what the page lacks. In a matrix that costs as much as the
// subjects whose tasks have ended; the whole run is read only when it comes to rest.
func (s *stream) next(seen *forayv1.WatchRunResponse) (u update, err error) {
	var subjects []string
	for _, t := range seen.Ended {
		if t.Spec.Subject != "" {
			subjects = append(subjects, t.Spec.Subject)
		}
	}
	part, err := s.part(subjects...)
	if err != nil {
		return u, err
	}
	p := resultsPage{runPage: runPage{s.visit, part.Run}}
	was := s.at
	s.at = placeOf(part.Run, seen.Cursor)
	if s.at.shape != was.shape || s.at.cursor < was.cursor {
		return update{Reload: true}, nil
	}
	if p.IsMatrix() && len(subjects) > 0 {
		u.Rows, err = s.draw("rows", render.NewRows(part.Run, cellsOf(part.Run), subjects).Matrix)
		if err != nil {
			return u, err
		}
	}
	names := []string{"run-head", "run-notes", "run-spend", "run-caps", "faults"}
	if p.Researching() {
		names = append(names, "run-tally")
	}
	if waits := waitIDs(p.Run.Waits); s.sent.IsZero() || !slices.Equal(waits, s.waits) {
		p.Inbox, err = s.waitGroup(p.Run, p.Run.Waits)
		if err != nil {
			return u, err
		}
		s.waits = waits
		names = append(names, "run-waits", "inbox-count")
	}
	busy := p.Run.Status == forayv1.RunStatus_RUN_STATUS_RUNNING && p.Researching()
	cameToRest := s.at.stage != was.stage && !busy
	rowsSuffice := p.IsMatrix() && p.Researching()
	if cameToRest || len(seen.Ended) > 0 && !rowsSuffice {
		p.Run, err = s.whole(p.Run.Id)
		if err != nil {
			return u, err
		}
		p.View = render.NewView(p.Run, cellsOf(p.Run))
		if p.IsMatrix() && slices.ContainsFunc(seen.Ended, isOutdatedDraft) {
			u.Rows, err = s.draw("rows", p.View.Matrix)
			if err != nil {
				return u, err
			}
		}
		names = append(names, "run-why", "run-brief", "run-tally", "run-jumps", "run-below")
	}
	for _, name := range names {
		html, err := s.draw(name, p)
		if err != nil {
			return u, err
		}
		if html != s.parts[name] {
			s.parts[name] = html
			u.Parts += html
		}
	}
	u.End = seen.Summary.FinishedAt != nil
	return u, nil
}

// isOutdatedDraft reports whether a task's message was withdrawn for a pin. The matrix must agree with the new one.
func isOutdatedDraft(t *forayv1.TaskState) bool { return t.Replaced && t.Spec.Send != nil }

func (s *stream) draw(name string, data any) (string, error) {
	var html strings.Builder
	err := s.site.templates.ExecuteTemplate(&html, name, data)
	return html.String(), err
}

func waitIDs(waits []*forayv1.Wait) (ids []string) {
	for _, w := range waits {
		ids = append(ids, w.Id)
	}
	return ids
}
