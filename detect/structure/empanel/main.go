// Empanel trains the masquerade detector's jury on simulated vehicles, and tries it on others.
//
//	go run ./detect/structure/empanel -o detect/structure/jury.json
package main

import (
	"encoding/gob"
	"errors"
	"flag"
	"io/fs"
	"log"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
)

func main() {
	out := flag.String("o", "jury.json", "the `file` to write")
	vehicles := flag.Int("vehicles", 2000, "how many vehicles to simulate; one in four is held out")
	cache := flag.String("cache", "", "a `file` that keeps the hearings, to fit again without simulating")
	flag.Parse()
	drives, err := cached(*cache, *vehicles)
	if err == nil {
		err = empanel(drives, *out)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func simulate(vehicles int) ([]drive, error) {
	listen()
	drives := make([]drive, vehicles)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range drives {
		group.Go(func() (err error) {
			drives[i], err = collect(firstVehicle + uint64(i))
			return err
		})
	}
	return drives, group.Wait()
}

func cached(path string, vehicles int) (drives []drive, err error) {
	file, err := os.Open(path)
	if err == nil {
		err = gob.NewDecoder(file).Decode(&drives)
		return drives, errors.Join(err, file.Close())
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if drives, err = simulate(vehicles); err != nil || path == "" {
		return drives, err
	}
	if file, err = os.Create(path); err != nil {
		return nil, err
	}
	return drives, errors.Join(gob.NewEncoder(file).Encode(drives), file.Close())
}
