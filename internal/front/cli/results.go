package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/config/questionset"
	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func initCommand(inv *invocation) *cobra.Command {
	var names []string
	cmd := &cobra.Command{
		Use: "init [FILE]", Short: "Write a commented study of competitors to start from", Args: takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			sets, err := questionset.Named(names)
			if err != nil {
				return bad(err)
			}
			if len(sets) == 0 {
				sets = questionset.All()
			}
			path := "study.yaml"
			if len(args) > 0 {
				path = args[0]
			}
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return badf("%s exists and was left as it is (name another file: foray init FILE)", path)
			}
			if err != nil {
				return bad(err)
			}
			_, err = f.Write(studyfile.Template(sets))
			if err := errors.Join(err, f.Close()); err != nil {
				return err
			}
			inv.sayf("Wrote %s. Put your subjects in it, then: foray run -f %[1]s", path)
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&names, "questions", nil,
		"ready `sets` of questions to start from: "+strings.Join(questionset.Names(), ", ")+" (default all)")
	return cmd
}

func exportCommand(inv *invocation) *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{Use: "export RUN", Short: "Write a run's report files again", Args: takes(1, 1)}
	output.register(cmd.Flags())
	return inv.reading(cmd, 1, func(ctx context.Context, d door, args []string) error {
		run, err := d.run(ctx, args[0])
		if err != nil {
			return err
		}
		if err := checkWritable(output.folder(run.Id)); err != nil {
			return bad(err)
		}
		return newReporter(inv, run, output).write()
	})
}

func diffCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "diff BEFORE AFTER", Short: "List the cells and pages that changed between two runs", Args: takes(2, 2),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return inv.reading(cmd, 2, func(ctx context.Context, d door, args []string) error {
		diff, err := d.DiffRuns(ctx, &forayv1.DiffRunsRequest{Before: args[0], After: args[1]})
		if err != nil {
			return err
		}
		inv.sayNotes(diff.Notices)
		if asJSON {
			return render.DiffJSON(inv.out, diff)
		}
		return render.DiffText(inv.out, diff)
	})
}

func verifyCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify RUN", Short: "Check every quote of a run against its stored page, offline", Args: takes(1, 1),
	}
	return inv.reading(cmd, 1, func(ctx context.Context, d door, args []string) error {
		res, err := d.VerifyRun(ctx, &forayv1.VerifyRunRequest{RunId: args[0]})
		if err != nil {
			return err
		}
		for _, line := range res.Wrong {
			inv.printLine(line)
		}
		right := int(res.Quotes) - len(res.Wrong)
		inv.printf("%s of %s are on their stored pages.\n", display.Number(right), display.Count(res.Quotes, "quote"))
		if len(res.Wrong) > 0 {
			return exit{code: exitFailed}
		}
		return nil
	})
}
