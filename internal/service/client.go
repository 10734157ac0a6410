package service

import (
	"context"
	"errors"
	"iter"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/memory"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/proto/foray/v1/forayv1connect"
)

// Client is how a front end calls the service, wherever that runs. Its errors
// read as a sentence, and connect.CodeOf gives their codes.
type Client = forayv1connect.ForayServiceClient

// Last stands, in place of the run to compare with, for the latest like it. No run may have that id.
const Last = engine.Last

// PlainGoals is how a person names the memory of runs without subjects.
const PlainGoals = memory.PlainGoals

// NewRunID returns an id that is unlikely to be taken. With one, a submission can safely be sent twice.
func NewRunID(prefix string) string { return engine.NewID(prefix) }

// CheckID returns an error for text that cannot name a run.
func CheckID(id string) error { return engine.CheckID(id) }

// NewClient returns a client of the service that a transport leads to.
func NewClient(transport connect.HTTPClient, url string, interceptors ...connect.Interceptor) Client {
	return forayv1connect.NewForayServiceClient(transport, url,
		connect.WithInterceptors(connect.UnaryInterceptorFunc(readableErrors)), connect.WithInterceptors(interceptors...))
}

func readableErrors(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, req connect.AnyRequest) (connect.AnyResponse, error) {
		if err := checkEncodes(req.Any()); err != nil {
			return nil, err
		}
		res, err := next(ctx, req)
		return res, readable(err)
	}
}

// checkEncodes refuses a request that cannot be sent, which would otherwise look like a fault of the transport.
func checkEncodes(req any) error {
	if _, err := proto.Marshal(req.(proto.Message)); err != nil {
		return readable(errorf(connect.CodeInvalidArgument, "the request holds text that is not UTF-8 (convert it)"))
	}
	return nil
}

// message is an error without its code in its text.
type message struct{ coded *connect.Error }

func (m message) Error() string { return m.coded.Message() }
func (m message) Unwrap() error { return m.coded }

func readable(err error) error {
	if coded, ok := errors.AsType[*connect.Error](err); ok {
		return message{coded}
	}
	return err
}

// Stream yields the responses of a streaming method of a Client. An error comes last.
func Stream[Req, Res any](
	ctx context.Context, method func(context.Context, *Req) (*connect.ServerStreamForClient[Res], error), req *Req,
) iter.Seq2[*Res, error] {
	return func(yield func(*Res, error) bool) {
		if err := checkEncodes(req); err != nil {
			yield(nil, err)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := method(ctx, req)
		if err != nil {
			yield(nil, readable(err))
			return
		}
		defer func() {
			cancel() // or Close would read a watch to its end
			_ = stream.Close()
		}()
		for stream.Receive() {
			if !yield(stream.Msg(), nil) {
				return
			}
		}
		if err := stream.Err(); err != nil {
			yield(nil, readable(err))
		}
	}
}

// Runs yields a summary of every run, the newest first. The first page holds as many as the caller expects to need.
func Runs(ctx context.Context, c Client, expected int) iter.Seq2[*forayv1.Run, error] {
	return Search(ctx, c, &forayv1.ListRunsRequest{}, expected)
}

// Search is Runs for those that a request asks for.
func Search(
	ctx context.Context, c Client, search *forayv1.ListRunsRequest, expected int,
) iter.Seq2[*forayv1.Run, error] {
	return func(yield func(*forayv1.Run, error) bool) {
		req := proto.CloneOf(search)
		req.PageSize = int32(min(expected, maxPage))
		for {
			res, err := c.ListRuns(ctx, req)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, run := range res.Runs {
				if !yield(run, nil) {
					return
				}
			}
			if res.NextPageToken == "" {
				return
			}
			req.PageSize = maxPage
			req.PageToken = res.NextPageToken
		}
	}
}

// Abandoned reports whether a run has not ended, and no process is known to serve its pool.
func Abandoned(ctx context.Context, c Client, run *forayv1.Run) bool {
	if run.FinishedAt != nil {
		return false
	}
	res, err := c.GetPool(ctx, &forayv1.GetPoolRequest{Pool: run.Pool})
	return err == nil && !res.Served
}

// History returns all pages of a saved study's history.
func History(ctx context.Context, c Client, req *forayv1.GetStudyHistoryRequest) ([]*forayv1.CellHistory, error) {
	var cells []*forayv1.CellHistory
	for req = proto.CloneOf(req); ; {
		res, err := c.GetStudyHistory(ctx, req)
		if err != nil {
			return nil, err
		}
		cells = append(cells, res.Cells...)
		if res.NextPageToken == "" {
			return cells, nil
		}
		req.PageToken = res.NextPageToken
	}
}
