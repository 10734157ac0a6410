package service

import (
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	pieceBytes    = 32 << 10
	recordsAtOnce = 200
)

func (s *operations) DownloadOutput(
	ctx context.Context, req *forayv1.DownloadOutputRequest, stream *connect.ServerStream[forayv1.DownloadOutputResponse],
) error {
	packed, err := s.renderPacked(ctx, req.RunId, req.Name)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(pieceWriter{stream}, pieceBytes)
	if _, err := w.ReadFrom(flate.NewReader(packed)); err != nil {
		return err
	}
	return w.Flush()
}

// renderPacked renders a file when its turn comes, and compresses it. A render holds the whole run several
// times over, so only one goes on at once, and a slow reader keeps neither the turn nor much memory.
func (s *operations) renderPacked(ctx context.Context, runID, name string) (*bytes.Buffer, error) {
	select {
	case s.rendering <- struct{}{}:
		defer func() { <-s.rendering }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	run, err := s.engine.Get(ctx, runID)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed) // the level is valid
	err = errors.Join(render.File(w, name, run), w.Close())
	switch {
	case errors.Is(err, render.ErrNoFile):
		return nil, connect.NewError(connect.CodeNotFound, err)
	case err != nil:
		return nil, bug{err}
	}
	return &packed, nil
}

// pieceWriter sends what is written to it as messages of at most pieceBytes.
type pieceWriter struct {
	stream *connect.ServerStream[forayv1.DownloadOutputResponse]
}

func (w pieceWriter) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		if err := w.stream.Send(&forayv1.DownloadOutputResponse{Data: piece}); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (s *operations) DiffRuns(ctx context.Context, req *forayv1.DiffRunsRequest) (*forayv1.DiffRunsResponse, error) {
	diff, err := s.engine.Diff(ctx, req.Before, req.After)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Compact([]string{req.Before, req.After}) {
		run, err := s.engine.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if n := countUnanswered(run); n > 0 {
			diff.Notices = append(diff.Notices, fmt.Sprintf("Run %s left %d of %s unchecked, so a change there may not show.",
				id, n, display.Count(len(run.Findings), "cell")))
		}
	}
	return diff, nil
}

// countUnanswered counts the cells that are pending or a gap. A partial answer can be compared.
func countUnanswered(run *forayv1.Run) (n int) {
	for _, f := range run.Findings {
		if coverage.Open(f, run.Model) && coverage.Gap(f, run.Model) != "partial" {
			n++
		}
	}
	return n
}

func (s *operations) VerifyRun(ctx context.Context, req *forayv1.VerifyRunRequest) (*forayv1.VerifyRunResponse, error) {
	quotes, wrong, err := s.engine.Verify(ctx, req.RunId)
	return &forayv1.VerifyRunResponse{Quotes: int32(quotes), Wrong: wrong}, err
}

func (s *operations) GetStoredPage(
	ctx context.Context, req *forayv1.GetStoredPageRequest,
) (*forayv1.GetStoredPageResponse, error) {
	text, err := s.engine.StoredPage(ctx, req.RunId, req.Subject, req.Sha256)
	return &forayv1.GetStoredPageResponse{Text: strings.ToValidUTF8(string(text), "\ufffd")}, err
}

func (s *operations) GetJournal(
	ctx context.Context, req *forayv1.GetJournalRequest,
) (*forayv1.GetJournalResponse, error) {
	entries, err := s.engine.Journal(ctx, req.RunId, req.TaskId, req.Step)
	return &forayv1.GetJournalResponse{Entries: entries}, err
}

func (s *operations) GetAudit(
	ctx context.Context, req *forayv1.GetAuditRequest, stream *connect.ServerStream[forayv1.GetAuditResponse],
) error {
	records, err := s.engine.Audit(ctx, req.RunId)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(records, recordsAtOnce) {
		if err := stream.Send(&forayv1.GetAuditResponse{Records: piece}); err != nil {
			return err
		}
	}
	return nil
}
