name: hotspot
detect:
  - symbol: gHotSpotVMStructs
debug_package: "openjdk-*-dbg"

probes:
  # The application waits for the whole safepoint, which is longer than the pause that the JVM logs.
  - phase: safepoint
    role: pause
    otherwise: other_safepoint
    find:
      - begin: {function: "RuntimeService::record_safepoint_begin"}
        end: {function: "RuntimeService::record_safepoint_end"}
    inside:
      - confirm: collects
        find:
          - function: "GCTracer::report_gc_start"
      - confirm: pauses_a_cycle
        find:
          - function: "GCTimer::register_gc_pause_start"
      - phase: time_to_safepoint
        find:
          - begin: {function: "RuntimeService::record_safepoint_begin"}
            end: {function: "RuntimeService::record_safepoint_synchronized"}

      # Serial, Parallel, and G1 apart from its marking cycle. A young collection that frees too
      # little is followed by a full one in the same safepoint, which then counts as full.
      - &full
        note: full
        find:
          - function: ["OldGCTracer::report_gc_end_impl", "ParallelOldTracer::report_gc_end_impl"]
            kind: full
      - phase: collect
        collection: true
        optional: true
        find:
          - begin: {function: "GCTracer::report_gc_start"}
            # Serial can give up a young collection at once, and counts it without reporting its end.
            end: {function: ["GCTracer::report_gc_end", "DefNewGeneration::collect"], at: exit}
            cause: &cause {from: arg2, names_from: "GCCause::to_string"}
        inside:
          - *full
          - note: young
            find:
              - function: ["YoungGCTracer::report_gc_end_impl", "G1NewTracer::report_gc_end_impl"]
                kind: young
          - note: serial_young
            optional: true
            find:
              - call: "GCTracer::report_gc_start"
                in: "DefNewGeneration::collect"
                at: exit
                kind: young
          - {phase: pre_evacuate_collection_set, optional: true}
          - {phase: evacuate_initial_collection_set, optional: true}
          - {phase: evacuate_optional_collection_set, optional: true}
          - {phase: merge_heap_roots, optional: true}
          - {phase: post_evacuate_collection_set, optional: true}

      - phase: pause
        find:
          - begin: {function: "GCTimer::register_gc_pause_start"}
            end: {function: "GCTimer::register_gc_pause_end"}
            name: arg2
      # Not every caller: the reference processor can open a name inside itself, which reads as a
      # missed end.
      - &named_phase
        phase: phase
        find:
          - begin:
              call: "GCTimer::register_gc_phase_start"
              in:
                function: ["GCTraceTimeTimer::at_start", "ShenandoahGCPhase::ShenandoahGCPhase",
                           "ZStatSubPhase::register_start"]
            end:
              call: "GCTimer::register_gc_phase_end"
              in:
                function: ["GCTraceTimeTimer::at_end", "ShenandoahGCPhase::~ShenandoahGCPhase",
                           "ZStatSubPhase::register_end"]
            name: arg2

  # A cycle runs on the thread that drives it. It has no role, because it includes the wait for its
  # own pauses. G1's has no cause: the JVM gives "No GC".
  - phase: cycle
    collection: true
    find:
      - begin: {function: "G1ConcurrentMark::concurrent_cycle_start"}
        end: {function: "G1ConcurrentMark::concurrent_cycle_end"}
        kind: concurrent
    inside:
      - &concurrent
        phase: concurrent
        role: concurrent
        find:
          - begin: {function: "ConcurrentGCTimer::register_gc_concurrent_start"}
            end: {function: "ConcurrentGCTimer::register_gc_concurrent_end"}
            name: arg2
      - *named_phase

  - phase: cycle
    if_symbol: "ShenandoahHeap::initialize"
    collection: true
    find:
      - begin: {function: "ShenandoahGCSession::ShenandoahGCSession"}
        end: {function: "ShenandoahGCSession::~ShenandoahGCSession"}
        kind: concurrent
    inside:
      - &cycle_cause
        note: cause
        find:
          - {function: "GCTracer::report_gc_start", cause: *cause}
      - {note: degenerated, find: [{function: "ShenandoahDegenGC::collect", kind: degenerated}]}
      - {note: full, find: [{function: "ShenandoahFullGC::collect", kind: full}]}
      - *concurrent
      - *named_phase

  - phase: cycle
    if_symbol: "ZCollectedHeap::initialize"
    collection: true
    find:
      # Where both exist, the ZGC of one generation has X for Z in its names.
      - function: ["ZDriver::gc", "XDriver::gc", "ZDriverMinor::gc", "ZDriverMajor::gc"]
        kind: concurrent
    inside:
      - {note: minor, optional: true, find: [{function: "ZDriverMinor::gc", kind: minor}]}
      - {note: major, optional: true, find: [{function: "ZDriverMajor::gc", kind: major}]}
      - *cycle_cause
      - *concurrent
      - *named_phase

  - phase: allocation_stall
    role: stall
    find:
      - function: ["ZPageAllocator::alloc_page_stall", "XPageAllocator::alloc_page_stall",
                   "ShenandoahController::handle_alloc_failure",
                   "ShenandoahControlThread::handle_alloc_failure"]
  - phase: allocation_pacing
    if_symbol: "ShenandoahPacer::pace_for_alloc"
    role: stall
    find:
      - {call: ["Monitor::wait", "ShenandoahPacer::wait"], in: "ShenandoahPacer::pace_for_alloc"}

  # The offset is that of GCHeapSummary::_used, after a vtable pointer and three addresses.
  - gauge: heap_before_bytes
    find:
      - {function: "GCTracer::report_gc_heap_summary", when: "arg2:u32 == 0", value: "[arg3+32]"}
  - gauge: heap_after_bytes
    find:
      - {function: "GCTracer::report_gc_heap_summary", when: "arg2:u32 == 1", value: "[arg3+32]"}
