VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo development)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: build demo test test-race lint

build:
	$(BUILD) -o bin/canids ./cmd/canids

demo: build
	mkdir -p build
	bin/canids sim -o build/normal.csv --seed 1 --benign
	bin/canids learn -o build/car.json --force build/normal.csv
	bin/canids sim -o build/demo.csv
	bin/canids replay --profile build/car.json --report build/demo.html build/demo.csv

test:
	go test ./...

test-race:
	go test -race -timeout 30m ./...

LINT_TAGS = vcan,manual
lint:
	go vet -tags $(LINT_TAGS) ./...
	golangci-lint run --build-tags $(LINT_TAGS) ./...

.PHONY: model jury false-alarms
model: build
	bin/canids train --force -o model/embedded.json

jury:
	go run ./detect/structure/empanel -o detect/structure/jury.json

# Each simulated vehicle is learned for two minutes, then driven for MINUTES with ignition cycles.
FIRST ?= 50000
VEHICLES ?= 20
MINUTES ?= 300
ALLOWED ?= 1
false-alarms:
	go run ./bench/detection -attacks 0 -first $(FIRST) -vehicles $(VEHICLES) -benign $(MINUTES)m -allow $(ALLOWED)

# CORPUS is a folder of real drives with a cases.json. Without it, vehicles are simulated.
.PHONY: masquerades
masquerades:
	go run ./bench/detection -method structure -kinds masquerade -attacks 1000 $(if $(CORPUS),-corpus $(CORPUS),-first 7000 -vehicles 80 -benign 1m)

.PHONY: profile
profile:
	go test -trimpath ./cmd/canids -run '^$$' -bench Replay -benchtime 200x -cpuprofile replay.pprof -outputdir $(CURDIR)/cmd/canids -o build/replay.test
	mv cmd/canids/replay.pprof cmd/canids/default.pgo

.PHONY: test-cross bench
test-cross:
	model/test-cross

# The first run fetches the peers from conda-forge, with micromamba.
PEERS ?= build/peers
bench: build
	bench/install-peers $(PEERS)
	$(PEERS)/bin/python bench/all.py

# On a new Debian machine, .ci/install-vcan provides the emulators that the first four need.
.PHONY: test-vcan bench-vcan bench-footprint test-package test-endurance dist
GUESTS = go test -tags vcan -count 1 -timeout 30m -v ./board/vcantest
test-vcan:
	$(GUESTS) -skip TestPackage

bench-vcan:
	$(GUESTS) -run '^$$' -bench FullBus -benchtime 1x

bench-footprint:
	$(GUESTS) -run '^$$' -bench Footprint -benchtime 1x

test-package:
	board/packaging/bootstrap-debian
	$(GUESTS) -run TestPackage

test-endurance:
	go test -count 1 -timeout 2h -v ./internal/agent -run 'TestSoak|TestKilling' -soak 24h -kills 200
	go test -count 1 -timeout 2h -v ./cmd/canids -run TestKilling -kills 200

# The armhf package holds the ARMv6 binary, because Raspberry Pi OS runs it on every model.
dist:
	rm -rf dist
	GOOS=linux GOARCH=arm64 $(BUILD) -o dist/canids-linux-arm64 ./cmd/canids
	GOOS=linux GOARCH=arm GOARM=7 $(BUILD) -o dist/canids-linux-armv7 ./cmd/canids
	GOOS=linux GOARCH=arm GOARM=6 $(BUILD) -o dist/canids-linux-armv6 ./cmd/canids
	GOOS=linux GOARCH=amd64 $(BUILD) -o dist/canids-linux-amd64 ./cmd/canids
	GOOS=darwin GOARCH=arm64 $(BUILD) -o dist/canids-macos-arm64 ./cmd/canids
	GOOS=windows GOARCH=amd64 $(BUILD) -o dist/canids-windows-amd64.exe ./cmd/canids
	board/packaging/make-deb dist/canids-linux-arm64 arm64 $(VERSION) dist
	board/packaging/make-deb dist/canids-linux-armv6 armhf $(VERSION) dist
	board/packaging/make-deb dist/canids-linux-amd64 amd64 $(VERSION) dist

# Needs chromium, which .ci/install-browser installs. As root, it runs only without its sandbox.
.PHONY: docs/report.png
docs/report.png: demo
	chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
		--disable-sync $$([ $$(id -u) = 0 ] && echo --no-sandbox) --user-data-dir=build/chromium --hide-scrollbars \
		--disable-lcd-text --window-size=900,1115 --screenshot=$@ build/demo.html

.PHONY: testdata
SAMPLE = bin/canids sim --vehicle 115 --exact
testdata: build
	$(SAMPLE) -o testdata/benign.csv.gz --seed 1 --duration 50s --benign
	$(SAMPLE) -o testdata/attacks.csv.gz --seed 2 --duration 46s \
		--attack flooding/zero,at=5s,for=500ms,rate=1000 --attack fuzzing/known,at=11s,for=1s,rate=100 \
		--attack spoofing/field,at=17s,for=2s,id=6AC,rate=50 --attack replay/id,at=23s,for=1s,id=1D6 \
		--attack shadow/bits,at=28s,for=1s,id=2DB --attack suspension/id,at=33s,for=2s,id=325 \
		--attack masquerade/hold,at=40s,for=3s,id=2DB

# Every later release must open these files, so remake them only while their version is unreleased.
.PHONY: golden
golden:
	go test ./detect -run TestVersion1FilesStillCatchTheSampleAttacks -update
