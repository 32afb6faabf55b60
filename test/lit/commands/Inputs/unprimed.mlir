// Nothing sets the event.
func.func @unprimed() attributes {ascend.core = #ascend.core<aic>} {
  ascend.init
  ascend.sync_wait MTE1, MTE2, 0
  func.return
}
