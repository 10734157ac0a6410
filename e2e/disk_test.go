//go:build linux

package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/foray/foray/internal/demo/demomodel"
)

// smallDisk is a folder that can be made to refuse writes: a small tmpfs, or where
// none can be mounted, a limit on the size of a process's files.
type smallDisk struct {
	t       *testing.T
	dir     string
	mounted bool
}

func newSmallDisk(t *testing.T) smallDisk {
	d := smallDisk{t: t, dir: t.TempDir()}
	d.mounted = unix.Mount("tmpfs", d.dir, "tmpfs", 0, "size=8m") == nil
	if d.mounted {
		t.Cleanup(func() { must(t, unix.Unmount(d.dir, unix.MNT_DETACH)) })
	}
	return d
}

func (d smallDisk) fill(user *process) (free func()) {
	if !d.mounted {
		limit := func(size uint64) {
			most := unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}
			must(d.t, unix.Prlimit(user.cmd.Process.Pid, unix.RLIMIT_FSIZE, &most, nil))
		}
		limit(0)
		return func() { limit(unix.RLIM_INFINITY) }
	}
	filler := filepath.Join(d.dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		d.t.Fatalf("filling the disk gave %v", err)
	}
	return func() { must(d.t, os.Remove(filler)) }
}

func TestAFullDiskIsNamedAndWaitedOut(t *testing.T) {
	t.Parallel()
	const words = "the disk of the data folder is full"
	served, alone, vendors, disk := newHold(2), newHold(2), newMarket(t, 2), newSmallDisk(t)
	m := newModel(t, served.at(asks(demomodel.Extract, " served"),
		alone.at(asks(demomodel.Extract, "Cedar"), demomodel.Reader())))
	d := newDesk(t).with("FORAY_DATA_DIR=" + filepath.Join(disk.dir, "data"))
	f := planDeployment(d, 0, append(m.flags(), "--allow-private")...)
	f.up("serve")
	serve := f.the("serve")
	f.submit("before", vendors.study(2, ""))
	before := f.wantComplete("before", 4)

	f.submit("served", vendors.study(2, " served"))
	serve.await(served.reached)
	free := disk.fill(serve.process)
	served.release()
	serve.awaitSaying(words + "; work waits")
	serve.awaitUnready(words)
	f.page("/runs").is(http.StatusServiceUnavailable).says("The disk of the data folder is full")
	if disk.mounted {
		d.run(2, "list").says(words)
	}
	free()
	serve.ready()
	f.wantComplete("served", 4)
	if after := f.get("before"); essence(after) != essence(before) {
		t.Errorf("an earlier run became:\n%s", essence(after))
	}
	serve.stop()

	more := market{newSite(t, "Cedar"), newSite(t, "Cedarwood")}
	run := d.start("run", "--json", "--id", "alone", m.flags(), more.flags(), aspects(2))
	run.await(alone.reached)
	free = disk.fill(run)
	alone.release()
	run.awaitSaying(words)
	free()
	run.wait(0).result().wantAll(t, 4, "supported")
	m.wantRepeats(t, 0, 4)
	for _, id := range []string{"before", "served", "alone"} {
		d.run(0, "verify", id).says("4 of 4 quotes")
	}
}
