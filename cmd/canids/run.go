package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/coreos/go-systemd/v22/journal"
	"github.com/spf13/cobra"

	"canids/board"
	"canids/internal/agent"
	"canids/internal/config"
	"canids/internal/safefile"
	"canids/socketcan"
)

type runFlags struct {
	live                       liveFlags
	profile, alerts, recording string
	rules, dbc                 string
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [IFACE...]",
		Short: "Guard a live bus",
		Long: `Run guards the named interfaces, or the configured ones, until it is stopped. It never transmits.

With no profile it learns the vehicle over several trips, and starts guarding by itself.
SIGHUP reloads the configuration, the profile and the rules.`,
		Example: "  canids run can0\n  canids run --profile car.json --alerts alerts.jsonl --record drive.log can0 can1",
		RunE:    f.run,
	}
	f.live.register(cmd)
	cmd.Flags().StringVar(&f.profile, "profile", "", "a `file` from 'canids learn' (default: as configured, or else learned)")
	cmd.Flags().StringVar(&f.rules, "rules", "", "a `file` of signatures and suppressions (default: as configured)")
	cmd.Flags().StringVar(&f.dbc, "dbc", "", "a DBC `file` that names the messages and signals (default: as configured)")
	cmd.Flags().StringVar(&f.alerts, "alerts", "", "add alerts and other events to this `file` (default: "+agent.EventsFile+" in the state folder)")
	cmd.Flags().StringVar(&f.recording, "record", "", "also record the traffic to this `file`, as a candump log")
	return cmd
}

func (f *runFlags) settings(names []string) (config.Config, error) {
	settings, err := f.live.load(names)
	settings.Profile, settings.Rules, settings.DBC = cmp.Or(f.profile, settings.Profile), cmp.Or(f.rules, settings.Rules), cmp.Or(f.dbc, settings.DBC)
	return settings, err
}

func (f *runFlags) check(settings config.Config) error {
	if f.recording != "" {
		if err := checkRecordingName(f.recording); err != nil {
			return err
		}
	}
	inputs := []string{cmp.Or(f.live.path, config.SystemPath)}
	for _, path := range settings.Files() {
		inputs = append(inputs, *path)
	}
	if err := safefile.CheckDistinct(inputs, f.alerts, f.recording); err != nil {
		return usageErrorf("%w", err)
	}
	// Whoever typed a name is there to read an error. Unattended, a fault on the LED says more.
	if err := agent.CheckRules(settings); err != nil && f.rules+f.dbc != "" {
		return err
	}
	if f.profile == "" {
		return nil
	}
	_, _, err := agent.CheckProfile(settings)
	return err
}

func (f *runFlags) run(cmd *cobra.Command, names []string) (err error) {
	// One core guards while another learns or writes. Each further one would only keep memory of its own.
	runtime.GOMAXPROCS(min(2, runtime.GOMAXPROCS(0)))
	ctx, cancel := untilInterrupted(cmd.Context())
	defer cancel()
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE) // a reader that leaves must not take the guard with it

	settings, err := f.settings(names)
	if err != nil {
		return err
	}
	// Frames queue in the kernel from here on, so those that come while the profile loads are judged too.
	capture, captureErr := socketcan.Open(settings.Names(), settings.AllowAck)
	if err := cmp.Or(f.check(settings), captureErr); err != nil {
		return err
	}
	defer capture.Close()
	lights, err := board.Open(settings.Board)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lights.Close()) }()
	console, view := liveView(cmd.OutOrStdout(), settings.Names, bitrates(settings))
	defer view.Close()
	toJournal, _ := journal.StdoutIsJournalStream()
	guard, err := agent.New(agent.Setup{
		Config: settings, Source: capture, Board: lights, Console: console, View: view, Journal: toJournal,
		Events: f.alerts, Recording: f.recording,
		Alive: func() { _, _ = daemon.SdNotify(false, daemon.SdNotifyReady+"\n"+daemon.SdNotifyWatchdog) },
	})
	if err != nil {
		return err
	}
	if control, err := guard.Serve(); err != nil {
		cmd.PrintErrln("'canids status' will not reach this run:", err)
	} else {
		defer control.Close()
	}
	context.AfterFunc(ctx, capture.Stop)
	go func() {
		for range reloads {
			guard.Reload(f.settings(names))
		}
	}()
	return guard.Run()
}
