package rpc_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"testing"

	"github.com/foray/foray/internal/app/apptest"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// stalledReader takes nothing until it is released, and then only counts.
type stalledReader struct {
	http.ResponseWriter
	reached func()
	release <-chan struct{}
	bytes   int
}

func (r *stalledReader) Write(data []byte) (int, error) {
	r.reached()
	<-r.release
	r.bytes += len(data)
	return len(data), nil
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// It is not parallel, since it measures the heap.
func TestSlowDownloadsHoldNeitherTheirFilesNorEachOther(t *testing.T) {
	const subjects, downloads = 500, 20
	d := apptest.Start(t, node.Config{HostedOnly: true}, service.Config{})
	study := &forayv1.Study{}
	for i := range subjects {
		study.Subjects = append(study.Subjects,
			&forayv1.Subject{Name: fmt.Sprint("Vendor ", i), Site: fmt.Sprintf("https://vendor%d.test", i)})
	}
	for i := range 8 {
		study.Aspects = append(study.Aspects, &forayv1.Aspect{Question: fmt.Sprintf("What about topic %d?", i)})
	}
	if _, err := d.Admin.SubmitRun(t.Context(), &forayv1.SubmitRunRequest{RunId: "large", Study: study}); err != nil {
		t.Fatal(err)
	}
	if _, err := d.Admin.CancelRun(t.Context(), &forayv1.CancelRunRequest{RunId: "large"}); err != nil {
		t.Fatal(err)
	}

	before := liveHeap()
	release := make(chan struct{})
	var stalled, ended sync.WaitGroup
	readers := make([]*stalledReader, downloads)
	for i := range readers {
		stalled.Add(1)
		r := &stalledReader{ResponseWriter: httptest.NewRecorder(), reached: sync.OnceFunc(stalled.Done), release: release}
		readers[i] = r
		ended.Go(func() {
			defer r.reached()
			if err := rpc.Download(t.Context(), d.Admin, r, "large", "result.json"); err != nil {
				t.Error(err)
			}
		})
	}
	stalled.Wait()
	each := (liveHeap() - before) / downloads
	close(release)
	ended.Wait()

	size := readers[0].bytes
	t.Logf("a download of %d bytes holds %d", size, each)
	if each > size/2 || readers[downloads-1].bytes != size {
		t.Errorf("a download of %d bytes holds %d, and the last got %d", size, each, readers[downloads-1].bytes)
	}
}
